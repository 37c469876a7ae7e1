import numpy as np
import pytest

import spl_framework as splf
from splf_objects import reading

BOXES = "image,class,xmin,ymin,xmax,ymax\n"


def read(*sources, purpose="train", **options):
    return splf.read_samples(splf.make_task("objects", **options), list(map(str, sources)), purpose=purpose)


def table(photos, text):
    (photos / "list.csv").write_text(text, encoding="utf-8", newline="")
    return photos / "list.csv"


def labelled(samples):
    return [(sample.name, sample.y) for sample in samples]


def voc(*objects, size=(128, 96)):
    box = "<bndbox><xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax></bndbox>".format
    items = (f"<object><name>{name}</name><part>{box(1, 1, 2, 2)}</part>{box(*at)}</object>" for name, *at in objects)
    return f"<annotation><size><width>{size[0]}</width><height>{size[1]}</height></size>{''.join(items)}</annotation>"


def test_each_folder_is_a_class_and_stray_files_are_passed_over(photos):
    (photos / "disc/2.png").rename(photos / "disc/2.PNG")
    for stray in (".DS_Store", "disc/._1.png", "disc/Thumbs.db", "notes.txt"):
        (photos / stray).write_bytes(b"\0")
    names = ["cross/1.png", "cross/2.png", "disc/1.png", "disc/2.PNG", "triangle/1.png", "triangle/2.png"]
    assert labelled(read(photos)) == [(name, name.split("/")[0]) for name in names]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["@eaDir", "#recycle", "$RECYCLE.BIN"])
def test_a_file_servers_own_folder_is_no_class_and_no_cause_for_a_warning(photos, name):
    (photos / name).mkdir()
    (photos / name / "1.png").write_bytes((photos / "disc/1.png").read_bytes())
    assert len(read(photos)) == 6


def test_photos_in_formats_that_cannot_be_read_are_not_dropped_silently(photos):
    (photos / "disc/3.HEIC").write_bytes(b"\0")
    with pytest.warns(splf.DataWarning, match="3.HEIC"):
        assert len(read(photos)) == 6


def test_a_label_names_a_folder_or_a_file(photos):
    assert [s.y for s in read(f"round={photos / 'disc'}", f"x={photos / 'cross/1.png'}")] == ["round", "round", "x"]


def test_only_prediction_takes_unlabelled_images(photos):
    assert labelled(read(photos / "disc", purpose="predict")) == [("1.png", None), ("2.png", None)]
    for source in (photos / "disc", photos / "disc/1.png", table(photos, "image\ndisc/1.png\n")):
        assert read(source, purpose="predict")
        with pytest.raises(splf.InputError, match="LABEL="):
            read(source)


@pytest.mark.parametrize("name", ["Test", "testing", "test_set", "seg_test", "val2017", "Validation data"])
def test_splits_are_not_taken_for_classes(photos, name):
    with pytest.raises(splf.InputError, match="split"):
        read(photos.rename(photos.with_name(name)).parent)


@pytest.mark.parametrize("name", ["train", "festival", "test tube"])
def test_a_class_may_have_subfolders(photos, name):
    assert {sample.y for sample in read(photos.rename(photos.with_name(name)).parent)} == {name}


def test_a_class_without_images_is_not_dropped_silently(photos):
    for name in ("square", ".git", "__MACOSX"):
        (photos / name).mkdir()
    with pytest.warns(splf.DataWarning, match="square holds no") as caught:
        read(photos)
    assert len(caught) == 1


def test_photos_of_one_name_in_two_folders_are_named_by_path(photos):
    names = [sample.name for sample in read(photos / "disc", photos / "cross", purpose="predict")]
    assert names == [(photos / folder / file).as_posix() for folder in ("disc", "cross") for file in ("1.png", "2.png")]


def test_a_table_finds_an_image_whatever_the_case_of_its_extension(photos):
    (photos / "disc/2.png").rename(photos / "disc/2.PNG")
    assert len(read(table(photos, "image,class\ndisc/1.PNG,a\ndisc/2.png,a\n"))) == 2


def test_a_class_number_is_the_same_with_decimals(photos):
    assert [sample.y for sample in read(table(photos, "image,class\ndisc/1.png,1.0\ndisc/2.png,1\n"))] == ["1", "1"]


def test_a_box_of_missing_values_is_no_box(photos):
    assert read(table(photos, BOXES + "disc/1.png,a,NA,NA,NA,NA\n"))[0].x.true_boxes == ()


def test_boxes_under_other_headers_are_read_or_mentioned(photos):
    (sample,) = read(table(photos, "image,class,x1,y1,x2,y2\ndisc/1.png,a,1,2,30,40\n"))
    assert sample.x.true_boxes == ((1, 2, 30, 40),)
    with pytest.warns(splf.DataWarning, match="'x' is not read"):
        read(table(photos, "image,class,x,y,w,h\ndisc/1.png,a,1,2,30,40\n"))


@pytest.mark.parametrize(
    "text",
    [
        "image,class\ndisc/1.png,a\ndisc/2.png,a\n",
        "\ufeffLabel;File Name\r\n\r\na;disc\\1.png\r\nA; disc/2.png \r\n",
        "My photos, in May\nimage,class\ndisc/1.png,a\ndisc/2.png,a\n,\n",
        "disc/1.png\ta\ndisc/2.png\ta",
    ],
)
def test_tables_as_people_save_them(photos, text):
    assert labelled(read(table(photos, text))) == [("disc/1.png", "a"), ("disc/2.png", "a")]


def test_accents_match_however_they_are_stored(photos):
    (photos / "disc/1.png").rename(photos / "cafe\u0301.png")
    samples = read(table(photos, "image,class\ncaf\u00e9.png,th\u00e9\ndisc/2.png,The\u0301.\n"))
    assert [sample.y for sample in samples] == ["th\u00e9"] * 2


def test_labels_take_the_models_spelling(photos, model):
    assert splf.read_samples(model.task, [f"DISC={photos / 'disc'}"], purpose="evaluate")[0].y == "disc"


def test_an_images_rows_are_joined_and_its_boxes_clipped(photos):
    samples = read(table(photos, BOXES + "disc/1.png,a,1,2,30,40\ndisc/2.png,a,,,,\ndisc/1.png,a,-5,6,145,80.5\n"))
    assert [sample.x.true_boxes for sample in samples] == [((1, 2, 30, 40), (0, 6, 128, 80.5)), ()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("image,class\n", "no rows"),
        ("a,b\nc,d\n", "line 1: no column is called image"),
        ("image,class\ndisc/9.png,a\n", "line 2: there is no image 'disc/9.png'"),
        (f"image,class\n{'x' * 5000},a\n", "line 2: there is no image"),
        ("image,class\ndisc/1.png,a\ndisc/2.png,\n", "line 3: .* has no class"),
        ("image,class\ndisc/1.png,a\ndisc/1.png,b\n", "no image has just one class .* both 'a' and 'b'"),
        ("image,class\ndisc/1.png,a\ncross/../disc/1.png,b\n", "no image has just one class .* both 'a' and 'b'"),
        ("image,class\ndisc/1.png,a\ndisc/2.png,#N/A\n", "line 3: .* has no class"),
        (BOXES + "disc/1.png,a,10,10,900,800\n", "line 2: .* far outside .* 128 × 96"),
        (BOXES + "disc/1.png,a,10,10,90,125\n", "line 2: .* far outside .* when upright"),
        ("image,class,xmin,ymin\ndisc/1.png,a,1,1\n", "add xmax, ymax"),
        (BOXES + "disc/1.png,a,1,2,nan,4\n", "line 2: .* not a finite number"),
        (BOXES + "disc/1.png,a,50,2,30,40\n", "line 2: the box covers nothing"),
        (BOXES + "disc/1.png,a,0.1,0.2,0.8,0.9\n", "line 2: .* in pixels"),
    ],
    ids=lambda value: value[:30],
)
def test_bad_tables_name_the_line_and_the_cause(photos, text, message):
    with pytest.raises(splf.InputError, match=message):
        read(table(photos, text))


def test_an_unreadable_image_is_named(photos):
    (photos / "disc/2.png").write_bytes((photos / "disc/2.png").read_bytes()[:200])
    with pytest.raises(splf.InputError, match=r"disc.2\.png: cannot be read as an image"):
        read(photos)


def test_an_iphones_heic_file_called_jpg_is_explained(photos):
    (photos / "disc/3.jpg").write_bytes(b"\0\0\0\x18ftypheic")
    with pytest.raises(splf.InputError, match=r"3\.jpg: .* HEIC"):
        read(photos)


def test_too_many_images_and_none_are_refused(photos, monkeypatch):
    (photos / "empty").mkdir()
    with pytest.raises(splf.InputError, match="holds no JPEG"):
        read(photos / "empty")
    (photos / "empty").rmdir()
    monkeypatch.setattr(reading, "MAX_IMAGES", 5)
    with pytest.raises(splf.InputError, match="over the limit of 5"):
        read(photos)


def test_voc_boxes_are_those_of_the_images_class(photos):
    (photos / "cross/1.xml").write_text(voc(("Cross", 11, 21, 50, 60), ("person", 1, 1, 9, 9)))
    (photos / "cross/2.XML").write_text(voc(("plus", 1, 1, 128, 96), size=(0, 0)))
    (photos / "disc/1.xml").write_text(voc(("cat", 1, 1, 9, 9), ("dog", 1, 1, 9, 9)))
    with pytest.warns(splf.DataWarning, match="no object called 'disc'"):
        samples = read(photos)
    assert [sample.x.true_boxes for sample in samples[:3]] == [((10, 20, 50, 60),), ((0, 0, 128, 96),), ()]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<annotation><obj", "cannot be read as PASCAL VOC"),
        (voc(("disc", 1, 1, "wide", 9)), "xmax holds 'wide'"),
        (voc(("disc", 1, 1, 9, 9), size=(96, 128)), "96 × 128"),
    ],
)
def test_bad_voc_files_are_named(photos, text, message):
    (photos / "disc/1.xml").write_text(text)
    with pytest.raises(splf.InputError, match=rf"1\.xml: .*{message}"):
        read(photos)


def maps_file(photos, prefix="", **changed):
    names = sorted(path.relative_to(photos).as_posix() for path in photos.rglob("*.png"))
    maps = {prefix + name: np.full((3, 4, 2), number) for number, name in enumerate(names)} | changed
    np.savez(photos.parent / "maps.npz", **{key: cells for key, cells in maps.items() if cells is not None})
    return str(photos.parent / "maps.npz")


@pytest.mark.parametrize("prefix", ["", "photos/", "photos\\"])
def test_a_maps_key_is_the_images_name_or_its_path_from_the_file(photos, prefix):
    assert [sample.x.cells[0, 0, 0] for sample in read(photos, features=maps_file(photos, prefix))] == list(range(6))


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (None, "no feature map for 'disc/1.png'"),
        (np.zeros((3, 4)), r"shape \(3, 4\)"),
        (np.zeros((3, 4, 5)), "5 channels"),
        (np.full((3, 4, 2), np.nan), "NaN"),
        (np.full((3, 4, 2), 1e300), "beyond"),
        (np.full((3, 4, 2), "a"), "save numbers"),
        (np.zeros((3, 2, 2)), "disc/1.png is 2x3 cells, smaller than the window of 3x2"),
    ],
)
def test_bad_feature_maps_are_named(photos, cells, message):
    task = splf.make_task("objects", features=maps_file(photos, **{"disc/1.png": cells}), window="3x2")
    with pytest.raises(splf.InputError, match=message):
        splf.train(task, splf.read_samples(task, [photos]), "cccp")


def test_a_model_takes_only_the_kind_of_features_it_was_trained_on(photos, model):
    given = read(photos, features=maps_file(photos))
    with pytest.raises(splf.InputError, match="leave out the option features"):
        model.predict(given)
    with pytest.raises(splf.InputError, match="give -o features"):
        splf.train(splf.make_task("objects", window="1x1"), given, "cccp").predict(read(photos))
