"""The tagger in examples/, which is written as a stranger's plugin would be."""

from pathlib import Path

from command import splf, splf_json

TAGGER = Path(__file__).parents[2] / "examples" / "tagger.py"


def test_it_keeps_the_laws_and_learns_from_conllu(tmp_path):
    splf("check", TAGGER, "--examples", 5)
    rows = [("1-2", "don't", "_"), ("1", "do", "AUX"), ("2", "n't", "PART"), ("3", "go", "VERB")]
    data = tmp_path / "tiny.conllu"
    data.write_text("# A comment\n" + "".join(f"{n}\t{word}\t_\t{tag}" + "\t_" * 6 + "\n" for n, word, tag in rows))
    splf("train", "--task", TAGGER, "--data", data, "--out", tmp_path / "tagger.splf")
    assert splf_json("evaluate", tmp_path / "tagger.splf", "--task", TAGGER, "--data", data)["metrics"] == {"error": 0}
