import pytest

import spl_framework as splf

STORY = """\
#begin document (story); part 000
story 0 0 Anna (1)
story 0 1 met -
story 0 2 her (2|(1)
story 0 3 brother 2)
story 0 4 . -

story 0 0 He (2)
story 0 1 saw -
story 0 2 the (3
story 0 3 sea 3)
story 0 4 . -

#end document
"""


@pytest.fixture
def story():
    return STORY


@pytest.fixture
def read(tmp_path):
    """Save text as a file and read it, by default with the model whose samples are whole documents."""

    def read(text, name="corpus.txt", purpose="evaluate", model="forest"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return splf.read_samples(splf.make_task("coref", model=model), [str(path)], purpose=purpose)

    return read


@pytest.fixture
def entities():
    """A document sample's entities, each as the text of its mentions."""

    def entities(sample):
        found = {}
        for index, entity in enumerate(sample.y.tolist()):
            found.setdefault(entity, []).append(sample.x.text(index))
        return list(found.values())

    return entities


@pytest.fixture
def written():
    """Write document samples as if their true entities had been predicted."""

    def written(samples, format="input"):
        task = splf.make_task("coref", model="forest")
        truth = [splf.Prediction(each.y, task.initial_latent(each.x, each.y, None), 0.0) for each in samples]
        return {each.name: each for each in task.formats()}[format].render(splf.Results(None, samples, truth))

    return written
