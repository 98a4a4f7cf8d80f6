"""The same boxes, as each labelling tool would export them.

Each writer takes `{image name: [(label, x, y, width, height), …]}` for images in `folder/images`.
"""

import json

import yaml
from PIL import Image


def size_of(folder, name):
    return Image.open(folder / "images" / name).size


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))
    return path


def labels_in(boxes):
    return sorted({label for its in boxes.values() for label, *_ in its})


def yolo(folder, boxes):
    names = labels_in(boxes)
    (folder / "labels").mkdir(exist_ok=True)
    for name, its in boxes.items():
        across, down = size_of(folder, name)
        lines = [
            f"{names.index(label)} {(x + w / 2) / across:.6f} {(y + h / 2) / down:.6f} "
            f"{w / across:.6f} {h / down:.6f}\r\n"
            for label, x, y, w, h in its
        ]
        (folder / "labels" / name).with_suffix(".txt").write_text("".join(lines))
    settings = {"train": "../images", "val": "../valid/images", "names": names}
    (folder / "data.yaml").write_text(yaml.safe_dump(settings))
    return folder / "data.yaml"


def coco(folder, boxes):
    names, images, annotations = labels_in(boxes), [], []
    for number, (name, its) in enumerate(boxes.items(), start=7):
        width, height = size_of(folder, name)
        images.append({"id": number, "file_name": name, "width": width, "height": height})
        annotations += [
            {"image_id": number, "category_id": 5 + 2 * names.index(label), "bbox": box}
            for label, *box in its
        ]
    categories = [{"id": 5 + 2 * number, "name": name} for number, name in enumerate(names)]
    content = {"images": images, "annotations": annotations, "categories": categories[::-1]}
    return write_json(folder / "annotations" / "instances.json", content)


def labelme(folder, boxes):
    for name, its in boxes.items():
        shapes = [
            {"label": label, "shape_type": "rectangle", "points": [[x + w, y], [x, y + h]]}
            for label, x, y, w, h in its
        ]
        width, height = size_of(folder, name)
        about = {"imagePath": f"C:\\old\\{name}", "imageWidth": width, "imageHeight": height}
        write_json((folder / "json" / name).with_suffix(".json"), about | {"shapes": shapes})
    return folder / "json"


def voc(folder, boxes):
    (folder / "Annotations").mkdir()
    for name, its in boxes.items():
        objects = "".join(
            f"<object><name>{label}</name><bndbox><xmin>{x + 1}</xmin><ymin>{y + 1}</ymin>"
            f"<xmax>{x + w}</xmax><ymax>{y + h}</ymax></bndbox></object>"
            for label, x, y, w, h in its
        )
        size = "<size><width>{}</width><height>{}</height></size>".format(*size_of(folder, name))
        (folder / "Annotations" / name).with_suffix(".xml").write_text(
            f"<annotation><filename>renamed.jpg</filename>{size}{objects}</annotation>"
        )
    return folder


def manifest(folder, boxes):
    rows = [f"images/{name},{','.join(map(str, box))}" for name in boxes for box in boxes[name]]
    (folder / "boxes.csv").write_text("\n".join(["image,label,x,y,width,height", *rows]))
    return folder / "boxes.csv"
