import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import unquote

import pytest

from spl_framework.datasets.known import PublicData, RemoteFile, Split, known


@pytest.fixture
def mirror(monkeypatch, tmp_path):
    """A loopback server. `content(path)` gives its files, and `cut` holds the paths that it breaks off."""
    state = SimpleNamespace(files={}, cut=set(), asked=[], cache=tmp_path / "cache")
    state.content = state.files.get

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(self.path[1:])
            state.asked.append(path)
            if (content := state.content(path)) is None:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            return self.wfile.write(content[: len(content) // 2] if path in state.cut else content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("SPLF_DATA_MIRROR", state.url + "/")
        monkeypatch.setenv("SPLF_DATA_CACHE", str(state.cache))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield state
        server.shutdown()


@pytest.fixture
def toy(mirror, monkeypatch):
    """A data set called toy, with two training files and a test file, on the mirror."""
    mirror.files |= {f"toy/{name}.txt": f"{name}\n".encode() * 500 for name in ("train/a", "train/b", "test/c")}
    files = [
        RemoteFile(path, f"{mirror.url}/origin/{path}.gz", len(content), hashlib.sha256(content).hexdigest())
        for path, content in mirror.files.items()
    ]
    splits = {part: Split(f"*/{part}/*") for part in ("train", "test")}
    data = PublicData("toy", "coref", "A toy.", "A. Maker.", "CC0.", files, splits, {"toy": ("train", "test")})
    monkeypatch.setitem(known(), "toy", data)
    return mirror
