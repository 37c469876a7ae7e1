import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.util import find_spec

import numpy as np
import pytest

from spl_framework import InputError
from spl_framework.pretrained import Pretrained, cached_arrays

COMMIT = "ab" * 20


@pytest.fixture
def copy(tiny_encoder, tmp_path):
    return shutil.copytree(tiny_encoder, tmp_path / "copy")


def configure(folder, **settings):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


def test_only_missing_and_damaged_arrays_are_computed(tmp_path, monkeypatch):
    monkeypatch.setenv("SPLF_DATA_CACHE", str(tmp_path))

    def calls_for(texts, recipe="codes", revision=COMMIT):
        calls = []

        def prepare():
            calls.append("prepare")
            return lambda text: calls.append(text) or np.array(list(text.encode()), np.float16)

        paths = cached_arrays(Pretrained("a/b", revision), recipe, texts, str.encode, prepare)
        assert [bytes(np.load(path).astype(np.uint8)).decode() for path in paths] == texts
        return calls

    assert calls_for(["one", "two", "one"]) == ["prepare", "one", "two"]
    assert calls_for(["two", "one"]) == []
    assert calls_for(["two", "three"]) == ["prepare", "three"]
    assert calls_for(["two"], recipe="other") == calls_for(["two"], revision="cd" * 20) == ["prepare", "two"]
    for cut in (-1, 20, 0):
        for path in tmp_path.rglob("*.npy"):
            path.write_bytes(path.read_bytes()[:cut])
        assert calls_for(["two"]) == ["prepare", "two"]


def test_without_the_extra_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    for use in (lambda: Pretrained.find("a/b"), Pretrained("a/b", COMMIT).network):
        with pytest.raises(InputError, match=r'pip install "\.\[pretrained\]"'):
            use()


@pytest.mark.parametrize("revision", ["main", "../up", None])
def test_a_damaged_record_is_refused(revision):
    with pytest.raises(InputError, match="damaged"):
        Pretrained("a/b", revision)


def test_a_folder_is_pinned_by_its_content(tiny_encoder, copy):
    (copy / "README.md").write_text("Notes")
    model = Pretrained.find(str(copy))
    assert model.revision == Pretrained.find(str(tiny_encoder)).revision
    network = model.network(num_hidden_layers=1)
    assert len(network.encoder.layer) == 1 and not network.training
    assert not any(weights.requires_grad for weights in network.parameters())
    configure(copy, hidden_act="relu")
    with pytest.raises(InputError, match="has changed since training"):
        model.network()
    shutil.rmtree(copy)
    with pytest.raises(InputError, match="folder is gone"):
        model.network()


def test_pickles_code_and_missing_weights_are_refused(copy):
    configure(copy, num_hidden_layers=4)
    with pytest.raises(InputError, match=r"the weights lack encoder\.layer\.3"):
        Pretrained.find(str(copy)).network()
    (copy / "own.py").write_text(f"open({str(copy / 'ran')!r}, 'w')")
    configure(copy, model_type="own", auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    with pytest.raises(InputError, match="needs code of its own"):
        Pretrained.find(str(copy)).network()
    assert not (copy / "ran").exists()
    (copy / "model.safetensors").rename(copy / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"\.safetensors weights"):
        Pretrained.find(str(copy))


class Hub(BaseHTTPRequestHandler):
    files = ("config.json", "model.safetensors", "pytorch_model.bin", "own.py", "onnx/config.json")

    def do_GET(self):
        code = "RepoNotFound" if "/known/" not in self.path else "RevisionNotFound" if "/v9/" in self.path else ""
        listing = [{"type": "file", "path": name, "size": 2, "oid": "0" * 40} for name in self.files]
        body = json.dumps(listing if "/tree/" in self.path else {}).encode()
        self.send_response(404 if code else 200)
        tag = hashlib.sha1(self.path.encode()).hexdigest()
        for header in {"X-Error-Code": code, "X-Repo-Commit": COMMIT, "ETag": tag, "Content-Length": len(body)}.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *arguments): ...


ASK = """
import sys
from spl_framework import InputError
from spl_framework.pretrained import Pretrained
for name in sys.argv[1:]:
    try:
        model = Pretrained.find(name)
        print(model.revision, *sorted(path.name for path in model.folder().iterdir()), "torch" in sys.modules)
    except InputError as error:
        print(error)
"""


def test_a_hub_name_is_pinned_downloaded_as_data_and_then_works_offline(tmp_path):
    if not find_spec("transformers"):
        pytest.skip("needs the extra pretrained")

    def ask(*names, offline):
        own = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "NO_PROXY": "*"}
        clean = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        command, env = [sys.executable, "-c", ASK, *names], clean | own | {"HF_HUB_OFFLINE": str(offline)}
        return subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout.splitlines()

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        known, unknown, revision, folder = ask("a/known", "a/other", "a/known@v9", "./no/such/folder", offline=0)
        hub.shutdown()
    assert known == f"{COMMIT} config.json model.safetensors False"
    assert "no such model" in unknown and "no revision v9" in revision and "no such folder" in folder
    again, absent = ask("a/known", "a/other", offline=1)
    assert again == known and "cannot be reached" in absent
