"""COCO, PASCAL VOC, YOLO and tables that hold the same two photos give the same classes and boxes."""

import json
from pathlib import Path

import pytest
from PIL import Image

import spl_framework as splf

pytestmark = pytest.mark.filterwarnings("error")

CAT, DOG = (8, 4, 24, 20), (32, 8, 64, 32)
BOTH = [("cat", (CAT,)), ("dog", (DOG,))]
YOLO_CAT, YOLO_DOG = "0 0.25 0.375 0.25 0.5\n", "1 0.75 0.625 0.5 0.75\n"
BOXES = "image,class,xmin,ymin,xmax,ymax"


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    (tmp_path / "a/b").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "a/b")


def write(*images):
    """Each argument is an image's path, or a dictionary of other files' contents."""
    for item in images:
        for name, content in ({item: None} if isinstance(item, str) else item).items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                Image.new("L", (64, 32)).save(name)
            else:
                Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def samples(source, purpose="train", task="objects"):
    return splf.read_samples(splf.make_task(task), [source], purpose=purpose)


def read(source):
    return [(sample.y, sample.x.true_boxes) for sample in samples(source)]


def voc(*objects):
    item = "<object><name>{}</name><difficult>{}</difficult><bndbox>{}</bndbox></object>".format
    box = "<xmin>{}</xmin><ymin>{}</ymin><xmax>{}</xmax><ymax>{}</ymax>".format
    items = (item(name, len(hard), box(x + 1, y + 1, *end)) for name, (x, y, *end), *hard in objects)
    return f"<annotation>{''.join(items)}</annotation>"


def coco(*more, **changed):
    document = {
        "images": [{"id": n, "file_name": f"{n}.png", "width": 64, "height": 32} for n in (1, 2)],
        "categories": [{"id": 0, "name": "animals"}, {"id": 18, "name": "dog"}, {"id": 17, "name": "cat"}],
        "annotations": [
            {"image_id": 2, "category_id": 18, "bbox": [32, 8, 32, 24]},
            {"image_id": 1, "category_id": 17, "bbox": [8, 4, 16, 16.0], "iscrowd": 0},
            *more,
        ],
    }
    return json.dumps(document | changed)


@pytest.mark.parametrize("task", ["objects", "digits"])
@pytest.mark.parametrize(
    "folders",
    [
        ("train", "valid", "test"),
        ("train/cat", "train/dog", "test"),
        ("Training Set", "Test Set"),
        ("train2017", "val2017"),
        ("seg_train/cat", "seg_pred"),
        ("train/images", "dev/images"),
        ("TrainImages", "test1"),
    ],
)
def test_splits_are_refused_as_classes_but_may_be_predicted(task, folders):
    write(*(f"export/{folder}/1.png" for folder in folders))
    with pytest.raises(splf.InputError, match="look like splits"):
        samples("export", task=task)
    if task == "objects":
        assert len(samples("export", "predict")) == len(samples("x=export")) == len(folders)


@pytest.mark.parametrize("names", [("bus", "train"), ("invalid", "valid"), ("freight train", "toy train")])
def test_a_class_may_be_named_like_a_split(names):
    write(*(f"set/{name}/1.png" for name in names))
    assert read("set") == [(name, ()) for name in names]


@pytest.mark.parametrize(
    ("images", "marks", "source"),
    [
        ("set/train", "set/train", "set/train"),
        ("set/JPEGImages", "set/Annotations", "set/JPEGImages"),
        ("set/JPEGImages", "set/Annotations", "set"),
        ("set/images", "set/annotations/xmls", "set"),
        ("set/images/train", "set/labels/train", "set/images/train"),
        ("set/images/train2017", "set/labels/train2017", "set"),
        ("set/valid/images", "set/valid/labels", "set/valid"),
        ("set/obj_train_data", "set/obj_train_data", "set"),
        ("set", "set/labels", "set"),
    ],
)
@pytest.mark.parametrize("layout", ["voc", "yolo"])
def test_voc_and_yolo_files_give_classes_and_boxes(images, marks, source, layout):
    write(f"{images}/1.a.png", f"{images}/2.jpg")
    if layout == "voc":
        write({f"{marks}/1.a.xml": voc(("cat", CAT)), f"{marks}/2.xml": voc(("dog", DOG))})
    else:
        write({f"{marks}/1.a.txt": YOLO_CAT, f"{marks}/2.txt": YOLO_DOG, "set/classes.txt": "cat\ndog\n"})
    assert read(source) == BOTH
    write({"list.csv": f"image,class\n{images}/1.a.png,cat\n{images}/2.jpg,dog\n"})
    write({"train.txt": f"./{images}/1.a.png\n./{images}/2.jpg\n"})
    assert read("list.csv") == read("train.txt") == BOTH


def test_class_folders_are_mirrored_in_annotations():
    write("JPEGImages/cat/1.png", "JPEGImages/dog/1.png", {"Annotations/1.xml": voc(("cat", CAT))})
    with pytest.raises(splf.InputError, match="may be for"):
        read("JPEGImages")
    write({"Annotations/cat/1.xml": voc(("n01", CAT)), "Annotations/dog/1.xml": voc(("n02", DOG))})
    assert read("JPEGImages") == read(".") == BOTH


def test_vocs_masks_are_no_class_and_its_lists_pick_a_split():
    write("JPEGImages/1.jpg", "JPEGImages/2.jpg", "SegmentationClass/1.png", {"ImageSets/Main/val.txt": "2\r\n"})
    write({"Annotations/1.xml": voc(("cat", CAT)), "Annotations/2.xml": voc(("dog", DOG))})
    assert read(".") == BOTH
    assert read("ImageSets/Main/val.txt") == BOTH[1:]


@pytest.mark.parametrize(
    ("encoding", "name"), [("gb2312", "猫"), ("GBK", "貓"), ("Shift_JIS", "ねこ"), ("EUC-KR", "고양이"), ("utf8", "é")]
)
def test_voc_files_are_read_in_the_encoding_that_they_declare(encoding, name):
    write("1.png", {"1.xml": f"<?xml version='1.0' encoding='{encoding}'?>{voc((name, CAT))}".encode(encoding)})
    assert read(".") == [(name, (CAT,))]


@pytest.mark.parametrize(
    ("file", "text", "names"),
    [
        ("data.yaml", "nc: 2\nnames: ['cat', 'dog']\n", ["cat", "dog"]),
        ("pets.yml", "\ufeffnames:\r\n  1: no # a comment\r\n  0: 07\r\n", ["07", "no"]),
        ("obj.names", "tabby cat\r\ndog\r\n\r\n", ["tabby cat", "dog"]),
        ("other.yaml", "[unrelated", ["0", "1"]),
    ],
)
def test_yolos_class_names(file, text, names):
    write("images/1.png", "images/2.png", {"labels/1.txt": YOLO_CAT, "labels/2.txt": YOLO_DOG, file: text})
    assert read(".") == [(names[0], (CAT,)), (names[1], (DOG,))]


@pytest.mark.parametrize(
    ("line", "settings"),
    [("0 0.125 0.125 0.375 0.25 0.25 0.625", ""), (YOLO_CAT.strip() + " 0.9 0.9 2 0 0 0", "kpt_shape: [2, 3]")],
)
def test_yolos_polygons_and_poses_give_boxes(line, settings):
    write("images/1.png", {"labels/1.txt": line, "data.yaml": f"names: [cat]\n{settings}"})
    assert read(".") == BOTH[:1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"labels/1.txt": "0 16 12 16 16"}, "line 1: .* from 0 to 1"),
        ({"labels/1.txt": "0 0.5 0.5 0.2 0.2 0.93"}, "confidence"),
        ({"labels/1.txt": "Car 0.0 0 1.8 8 4 24 20 1 1 3 1 1 8 0"}, "KITTI"),
        ({"labels/1.txt": "2 0.5 0.5 0.2 0.2"}, "no class 2 in .*classes.txt"),
        ({"data.yaml": "names: [dog, cat]"}, "other classes than data.yaml"),
        ({"data.yaml": "names: [cat"}, "YAML"),
        ({"classes.txt": "\ncat\ndog\n"}, "line 1: an empty line"),
    ],
)
def test_doubtful_yolo_files_are_refused(files, message):
    write("images/1.png", {"labels/1.txt": YOLO_CAT, "classes.txt": "cat\ndog\n"} | files)
    with pytest.raises(splf.InputError, match=message):
        read(".")


@pytest.mark.parametrize(
    ("file", "images", "source"),
    [
        ("train/_annotations.coco.json", "train", None),
        ("train/_annotations.coco.json", "train", "train"),
        ("annotations/instances_val2017.json", "val2017", None),
        ("annotations/instances_default.json", "images/default", None),
        ("result.json", "images", None),
    ],
)
def test_coco_gives_classes_and_boxes(file, images, source):
    write(f"{images}/1.png", f"{images}/2.png", {file: "\ufeff" + coco()})
    assert read(source or file) == BOTH
    assert [sample.name for sample in samples(file, "predict")] == ["1.png", "2.png"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (coco()[:-9], "cannot be read as COCO JSON"),
        (coco({"image_id": 3, "category_id": 17}), "unlisted image_id 3"),
        (coco({"image_id": 1, "category_id": 17, "bbox": [0.1, 0.1, 0.5, 0.5]}), "in pixels"),
        (coco({"image_id": 1, "category_id": 17, "bbox": [50, 20, 60, 30]}), "far outside"),
        (coco({"image_id": 1, "caption": "A cat."}), "needs image_id and category_id"),
        (coco().replace('"width": 64', '"width": 128'), "128 × 32 pixels"),
        (coco().replace('"id": 2', '"id": 1'), 'two "images" have the id 1'),
        (coco().replace("2.png", "3.png"), "no image '3.png'"),
        ('[{"image": "1.png", "label": [{"rectanglelabels": ["cat"]}]}]', "Label Studio"),
        ('{"shapes": [], "imagePath": "1.png"}', "LabelMe"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_coco_and_other_json_are_named(text, message):
    write("1.png", "2.png", {"a.json": text})
    with pytest.raises(splf.InputError, match=message):
        read("a.json")


@pytest.mark.parametrize(
    "text",
    [
        "filename, cat, dog\n1.png, 1, 0\n2.png, 0, 1\n",
        "dog;image;cat\nFALSE;1.png;TRUE\nTRUE;2.png;FALSE\n",
        ",file,cat,dog,eel\n0,1.png,1.0,0.0,0.0\n1,2.png,0.0,1.0,0.0\n",
    ],
)
def test_a_column_for_each_class(text):
    write("1.png", "2.png", {"_classes.csv": text})
    assert read("_classes.csv") == read(".") == [("cat", ()), ("dog", ())]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("filename,width,height,class,xmin,ymin,xmax,ymax\n1.png,32,16,cat,4,2,12,10", "line 2: .* 32 × 16 pixels"),
        (f"{BOXES},image_width,image_height\n1.png,cat,4,2,12,10,32,64", "32 × 64 pixels"),
        (f"{BOXES},width,height,img_w,img_h\n1.png,cat,4,2,12,10,8,8,416,416", "416 × 416 pixels"),
        ('image,label\n/data/upload/1.png,"[{""x"": 9, ""rectanglelabels"": [""cat""]}]"', "Label Studio"),
        ('image,tag\n1.png,"{""choices"": [""cat"", ""dog""]}"', "Label Studio"),
        ("image,label\n1.png,['cat']", "JSON or a list"),
        ("image,cat,dog,note\n1.png,1,0,blurred", "'note' holds other values than 0 and 1"),
    ],
)
def test_tables_that_would_be_misread_are_refused(text, message):
    write("1.png", {"a.csv": text})
    with pytest.raises(splf.InputError, match=message):
        read("a.csv")


def test_width_and_height_may_be_the_boxs_own():
    write("1.png", {"a.csv": f"{BOXES},width,height\n1.png,cat,8,4,24,20,16,16\n"})
    assert read("a.csv") == BOTH[:1]


@pytest.mark.parametrize(
    ("source", "files"),
    [
        ("a.csv", {"a.csv": "image,class\n1.png,cat\n2.png,dog\n./1.png,dog\n"}),
        ("a.csv", {"a.csv": "image,cat,dog\n1.png,1,1\n2.png,0,1\n"}),
        ("a.json", {"a.json": coco({"image_id": 1, "category_id": 18, "bbox": [1, 1, 9, 9]})}),
        (".", {"1.xml": voc(("cat", CAT), ("dog", DOG)), "2.xml": voc(("dog", DOG))}),
        (".", {"1.txt": YOLO_CAT + YOLO_DOG, "2.txt": YOLO_DOG, "classes.txt": "cat\ndog"}),
    ],
)
def test_images_of_several_classes_are_left_out_and_counted(source, files):
    write("1.png", "2.png", files)
    with pytest.warns(splf.DataWarning, match="left out 1 image.* several classes, such as '1.png'"):
        assert [(sample.name, sample.y) for sample in samples(source)] == [("2.png", "dog")]
    assert len(samples(source, "predict")) == 2


def test_images_without_objects_are_left_out_and_counted():
    write("1.png", "2.png", "3.png", {"1.txt": YOLO_CAT, "2.txt": "", "3.txt": "2 cats on a mat"})
    with pytest.warns(splf.DataWarning, match="left out 2 image.* without"):
        assert read(".") == [("0", (CAT,))]


@pytest.mark.parametrize(
    ("source", "files"),
    [
        (".", {"1.xml": voc(("cat", CAT)), "2.xml": voc(("dog", DOG, "difficult"))}),
        ("a.json", {"a.json": coco().replace("24]", '24], "iscrowd": 1')}),
        ("a.csv", {"a.csv": f"{BOXES},difficult\n1.png,cat,8,4,24,20,False\n2.png,dog,32,8,64,32,True\n"}),
    ],
)
def test_difficult_objects_are_no_true_boxes(source, files):
    write("1.png", "2.png", files)
    assert read(source) == [BOTH[0], ("dog", ())]


def test_finding_a_difficult_object_is_neither_a_hit_nor_a_miss(monkeypatch):
    marks = [[("a", CAT)], [("a", DOG)], [("a", CAT, "difficult")], [("a", DOG), ("a", CAT, "difficult")]]
    write(*({f"a/{n}.png": None, f"a/{n}.xml": voc(*objects)} for n, objects in enumerate(marks)))
    task = splf.make_task("objects")
    monkeypatch.setattr(task, "box", lambda x, h: list(CAT))
    task.classes = ("a",)
    assert task.metrics(splf.Results(None, samples("."), [splf.Prediction("a", 0, 1.0)] * 4))["corloc"] == 50


@pytest.mark.parametrize("file", ["set/instances.json", "set/cat/1.json", "set/annotations/other.xml"])
def test_boxes_that_were_not_read_are_mentioned(file):
    write("set/cat/1.png", "set/dog/2.png", {file: "{}"})
    with pytest.warns(splf.DataWarning, match="no true boxes were read"):
        read("set")


def test_folders_that_disagree_with_their_objects_are_doubted():
    write("may/1.png", "may/2.png", {"may/1.xml": voc(("cat", CAT)), "may/2.xml": voc(("dog", DOG))})
    with pytest.warns(splf.DataWarning, match="taken for the class 'may', but .* 'dog'"):
        read(".")


def test_a_folder_called_images_is_no_class():
    write("images/1.png", "masks/1.png")
    with pytest.raises(splf.InputError, match="'images' is not a class"):
        read(".")


@pytest.mark.parametrize("settings", ["", "train: images\nnc: 1\n"])
def test_settings_that_name_no_class_are_told(settings):
    write("set/images/1.png", {"set/labels/1.txt": YOLO_CAT, "set/data.yaml": settings})
    with pytest.warns(splf.DataWarning, match="data.yaml names no class"):
        assert read("set") == [("0", (CAT,))]


def test_coco_is_told_without_a_suffix_as_from_a_pipe():
    write("1.png", "2.png", {"piped": "\ufeff\n" + coco()})
    assert read("piped") == BOTH
