"""The lines of YOLO files and the rows of tables, as tools and spreadsheets write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agenticvision.curation.ingest.readers.tables import Numbers
from support.layouts import LINE, labels_of, read, reasons_of, shapes_of

BOX = "0 0.5 0.5 0.2 0.2"
TRIANGLE = "0 0.1 0.1 0.4 0.1 0.2 0.5"
DIAMOND = "0 0.5 0.1 0.7 0.3 0.5 0.5 0.3 0.3"
HEADER = "filename,width,height,class,xmin,ymin,xmax,ymax"


def read_yolo(root, *texts, legend="names: [boat]"):
    photos = " ".join(f"images/{number}.jpg" for number in range(len(texts)))
    files = {f"labels/{number}.txt": text for number, text in enumerate(texts)}
    return read(root, photos, files | {"data.yaml": legend})


@pytest.mark.parametrize(
    ("texts", "attributes", "corners"),
    [
        ([f"{BOX} 1", f"{BOX} 7"], [{"index": 1}, {"index": 7}], 0),
        ([f"{BOX} 1", f"{BOX} 1"], [{"index": 1}, {"index": 1}], 0),
        ([f"{BOX} 1", f"{BOX} 0.5"], [{"confidence": 1}, {"confidence": 0.5}], 0),
        ([f"{BOX} 0\n{BOX} 1"], [{"index": 0}, {"index": 1}], 0),
        ([f"{BOX} 1.0\n{BOX} 2.0"], [{"index": 1}, {"index": 2}], 0),
        ([f"{BOX} 1\n{BOX} 1"], [{"confidence": 1}, {"confidence": 1}], 0),
        ([f"{BOX} 1.00"], [{"confidence": 1}], 0),
        ([f"{BOX} -1"], [{}], 0),
        (
            [f"{BOX} 0.9 1\n{BOX} 0.8 2"],
            [{"confidence": 0.9, "index": 1}, {"confidence": 0.8, "index": 2}],
            0,
        ),
        (["0 0.1 0.1 0.4 0.1 0.2 1", TRIANGLE], [{}, {}], 3),
        ([f"{TRIANGLE} 0.9"], [{"confidence": 0.9}], 3),
        ([f"{TRIANGLE} 2"], [{"index": 2}], 3),
        ([f"{DIAMOND} 0.9 12"], [{"confidence": 0.9, "index": 12}], 4),
        (["0 0,5 0,5 0,2 0,2", "0,0.5,0.5,0.2,0.2", "boat\t.5 .5 .2 2e-1"], [{}, {}, {}], 0),
    ],
)
def test_what_follows_the_coordinates(tmp_path, texts, attributes, corners):
    delivery = read_yolo(tmp_path, *texts)
    shapes = shapes_of(delivery)
    assert ([shape.attributes for shape in shapes], reasons_of(delivery)) == (attributes, "")
    assert {sum(map(len, shape.outlines)) for shape in shapes} == {corners}
    assert corners or shapes[0].box == pytest.approx((0.4, 0.4, 0.2, 0.2))


@pytest.mark.parametrize(("other", "kind"), [(DIAMOND, "rotated_box"), (TRIANGLE, None)])
def test_four_corners_are_an_oriented_box_where_all_outlines_are(tmp_path, other, kind):
    assert shapes_of(read_yolo(tmp_path, DIAMOND, other))[0].kind == kind


@pytest.mark.parametrize(
    ("legend", "ending", "names"),
    [
        ("kpt_shape: [3, 3]\nkpt_names: {0: [bow, mast, stern]}", "", ("bow", "mast", "stern")),
        ("kpt_shape: [3, 3]\nflip_idx: [1, 0, 2]", " 0.9 4", ("left_0", "right_0", "point_2")),
        ("", "", None),
    ],
)
def test_poses(tmp_path, legend, ending, names):
    line = f"{BOX} 0.4 0.4 1 0 0 0 0.6 0.5 2{ending}"
    (shape,) = shapes_of(read_yolo(tmp_path, line, legend=f"names: [boat]\n{legend}"))
    assert (shape.points, shape.visibility) == ([(0.4, 0.4), None, (0.6, 0.5)], [1, 0, 2])
    assert (shape.skeleton and shape.skeleton.names) == names
    assert shape.attributes == ({"confidence": 0.9, "index": 4} if ending else {})


@pytest.mark.parametrize(
    "line",
    ["0 0.5 0.5 0.2", "0 nan 0.5 0.2 0.2", "0 0.5 0.5 -0.2 0.2", f"{BOX} 87.5", "3 0 0 1 1", ","],
)
def test_a_bad_line_leaves_its_image_partly_labelled(tmp_path, line):
    delivery = read_yolo(tmp_path, f"{line}\n{BOX}", line)
    assert (labels_of(delivery), len(delivery.partly_read)) == ({"images/0.jpg": "boat"}, 2)
    assert reasons_of(delivery).startswith("line 1: ")


@pytest.mark.parametrize(
    "legend",
    [
        {"obj.names": "boat\n\nbuoy\nswimmer\n\n"},
        {"classes.txt": "boat\r\r\ntug\r\r\nbuoy\r\r\n"},
        {"classes.txt": "0: boat\n1: tug\n2: buoy"},
        {"data.yaml": "names:\n\xa0\xa00:\xa0boat\n\xa0\xa02:\xa0buoy"},
        {"cfg/obj.names": "boat\ntug\nbuoy"},
        {"data.yaml": "names: {2: buoy, '0': boat}"},
        {"data.yaml": "nc: 3\ntrain: images", "classes.txt": "boat\ntug\nbuoy"},
    ],
)
def test_a_class_keeps_its_index(tmp_path, legend):
    delivery = read(tmp_path, "images/a.jpg", legend | {"labels/a.txt": "2" + LINE[1:]})
    assert (labels_of(delivery), reasons_of(delivery)) == ({"images/a.jpg": "buoy"}, "")
    assert (delivery.classes["boat"], delivery.classes["buoy"]) == (1, 3)


@pytest.mark.parametrize(
    "text",
    [
        f'{HEADER}\na.jpg,"2,000","1,000",boat,"1,200.5",20,"1,234",60',
        f"{HEADER}\na.jpg,2 000,1\u00a0000,boat,1\u2019200.5,20,1'234,60",
        f"sep=;\n{HEADER.replace(',', ';')}\na.jpg;2.000;1.000;boat;1.200,5;20;1.234;60",
        f"{HEADER.replace(',', ';')};\na.jpg;2000;1000;boat;1200,500;20,000;1234,000;60,000;",
        f'{HEADER}\na.jpg,2000,1000,"small\nboat",\uff11200.5,20,1234,60',
        f'{HEADER},note\na.jpg,2000,1000,boat,1200.5,20,1234,60,"two\nlines"',
    ],
)
def test_numbers_as_spreadsheets_write_them(tmp_path, text):
    delivery = read(tmp_path, "a.jpg", {"a.csv": text})
    (annotation,) = delivery.annotations.values()
    assert (annotation.shapes[0].box, annotation.drawn_size) == ((1200.5, 20, 33.5, 40), (2e3, 1e3))
    assert delivery.skipped == []


@given(
    st.lists(st.integers(0, 2_999_999), min_size=1, max_size=6),
    st.sampled_from([",.", ".,", " ,", "'.", "_.", "_,"]),
    st.integers(0, 3),
)
def test_a_number_is_read_rightly_or_not_at_all(hundredths, marks, digits):
    values = [round(number / 100, digits) for number in hundredths]
    spelling = str.maketrans({",": marks[0].strip("_"), ".": marks[1]})
    cells = [f"{value:,.{digits}f}".translate(spelling) for value in values]
    numbers = Numbers(cells, ";")
    for cell, value in zip(cells, values, strict=True):
        try:
            outcome = float(numbers.read(cell))
        except ValueError as error:
            outcome = str(error)
        assert outcome == value or "may be" in outcome


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("a.jpg,100,50,tug,1,200,5,40,25", "more than 8 cells"),
        ('a.jpg,100,50,"tug,10,5,40,25', "quotation mark"),
        ("a.jpg,100", "cut off"),
        ("a.jpg,100,50,tug,40,5,10,25", "ends before it starts"),
        ("a.jpg,100,50,tug,0.1,0.1,0.4,0.5", "not in pixels"),
        ("a.jpg,100,50,tug,NaN,5,40,25", "lacks one of its four"),
        (f'a.jpg,100,50,"{"x" * 200_000}",10,5,40,25', "limit of 131,072"),
    ],
    ids=range(7),
)
def test_a_bad_row_leaves_its_image_partly_labelled(tmp_path, row, problem):
    text = f"{HEADER}\n{row}\na.jpg,100,50,boat,10,5,40,25\nb.jpg,100,50,buoy,10,5,40,25"
    delivery = read(tmp_path, "a.jpg b.jpg", {"a.csv": text})
    assert labels_of(delivery) == {"a.jpg": "boat", "b.jpg": "buoy"}
    assert delivery.partly_read == {tmp_path / "a.jpg"}
    assert reasons_of(delivery).startswith("line 2: ") and problem in reasons_of(delivery)


def test_an_ambiguous_number_is_named(tmp_path):
    text = "file;label;x1;y1;x2;y2\na.jpg;boat;1;5;1,234;25"
    assert "line 2: 1,234 may be 1234 or 1.234" in reasons_of(
        read(tmp_path, "a.jpg", {"a.csv": text})
    )


@pytest.mark.parametrize(
    ("header", "lack"),
    [("image,x1,y1,x2,y2", "class"), ("label,x,y,w,h", "filename")],
)
def test_what_a_header_lacks_is_named(tmp_path, header, lack):
    assert lack in reasons_of(read(tmp_path, "a.jpg", {"a.csv": header}))


def test_a_tables_further_columns(tmp_path):
    header = "file,label,x1,y1,x2,y2,score,track_id,group_id,attributes"
    text = f'{header}\na.jpg,boat,1,1,9,9,87%,4.0,2,"{{""moored"": true}}"'
    (shape,) = shapes_of(read(tmp_path, "a.jpg", {"a.csv": text}))
    assert shape.attributes == {"confidence": 0.87, "index": 4, "group_id": 2, "moored": True}
