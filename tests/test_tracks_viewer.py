import base64
import re
import wave
from contextlib import ExitStack
from dataclasses import replace

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from vizbench.core.errors import VizbenchError
from vizbench.store.dataset import Dataset
from vizbench.store.run import Run
from vizbench.tracks import Track, Workspace, open_tracks, save
from vizbench.tracks.runs import Items
from vizbench.tracks.serving import viewer_app
from vizbench.tracks.viewer.views import strips
from vizbench.web.server import running

FILES = {
    "model.csv": "start,end,label,score,note\n0,2,walk,0.9,<b>fast</b>\n2,4,walk,0.6,\n"
    "4,6,walk,0.3,\n6,10,walk,0.1,\n",
    "labels.csv": "start,end,label\n0,5,walk\n7,7.2,turn\n8,8.2,turn\n",
    "protocol.csv": "start,end,label\n0,6,<i>Walk</i>\n6,10,Turn\n",
    "imu.csv": "time,acc x\n" + "".join(f"{n / 100},{n}\n" for n in range(1000)),
}
IDS = ["walk@model", "walk@labels", "turn@labels", "protocol"]


@pytest.fixture
def session(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    with wave.open(str(tmp_path / "sound.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 80_000)
    options = {"predicted": "model.csv", "reference": "labels.csv", "protocol": "protocol.csv"}
    return {option: tmp_path / name for option, name in (options | {"sensor": "imu.csv"}).items()}


@pytest.fixture
def served():
    with ExitStack() as stack:
        yield lambda *sources, **options: stack.enter_context(
            running(stack.enter_context(viewer_app(*sources, **options)))
        )


class Screen:
    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        page.wait_for_selector("#lanes[aria-busy=false]")

    def lane(self, id):
        return self.page.locator(".lane").filter(has=self.page.locator(f'b[title="{id}"]'))

    def point(self, id, across, down=0.5):
        box = self.lane(id).locator("canvas").bounding_box()
        return box["x"] + across * box["width"], box["y"] + down * box["height"]

    def opacities(self, id, *across):
        self.page.wait_for_selector("#lanes[aria-busy=false]")
        read = """(c, across) => across.map((x) =>
            c.getContext("2d").getImageData(x * c.width, c.height / 2, 1, 1).data[3])"""
        return self.lane(id).locator("canvas").evaluate(read, list(across))

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def run(self, command, answer):
        self.page.fill("#command", command)
        self.page.keyboard.press("Enter")
        expect(self.page.locator("#answer")).to_contain_text(answer)

    def expect_order(self, ids):
        expect(self.page.locator(".lane b")).to_have_text(ids)


def test_strips_agree_with_counting_each_tick():
    rng = np.random.default_rng(0)
    starts, scores = rng.integers(0, 990, 150), rng.random(150)
    pairs = np.column_stack([starts, starts + rng.integers(1, 10, 150)])
    top = np.full(1000, -1.0)
    for (start, end), value in zip(pairs, scores, strict=True):
        top[start:end] = np.maximum(top[start:end], value)
    drawn = strips(Track.of(pairs / 1e9, score=scores), np.arange(0, 1001, 8))
    cover, peak = (np.frombuffer(base64.b64decode(drawn[n]), np.uint8) for n in ("cover", "score"))
    pixels = top.reshape(-1, 8)
    np.testing.assert_array_equal(cover, np.ceil((pixels >= 0.5).mean(1) * 255))
    np.testing.assert_array_equal(peak, np.maximum(0, 1 + np.round(254 * pixels.max(1))))


def test_only_the_given_files_are_served(served, session, tmp_path):
    address = served(**session, video=tmp_path / "sound.wav")
    with httpx.Client(base_url=address, trust_env=False) as client:
        assert client.get("/api/videos/0", headers={"range": "bytes=0-3"}).content == b"RIFF"
        paths = ("/api/videos/1", "/api/videos/imu.csv", "/static/%2e%2e/app.py", "/api/items/0")
        assert [client.get(path).status_code for path in paths] == [400, 422, 404, 404]
        assert client.get("/api/state", headers={"host": "site.invalid"}).status_code == 400
        (whole,) = client.get("/api/sensors?start=0&end=10").json()
        lows, highs = whole["channels"]["acc x"]
        assert (whole["samples"], len(lows), min(lows), max(highs)) == (1000, 600, 0, 999)
        assert client.get("/api/sensors?start=10&end=10").json()[0]["samples"] == 0


def test_media_belong_to_the_recording_that_they_are_named_after(served, session, tmp_path):
    session["reference"].write_text("file,start,end\nclips/a.wav,0,1\nclips/sound.wav,0,5\n")
    address = served(session["reference"], video=tmp_path / "sound.wav")
    assert httpx.get(f"{address}/api/state", trust_env=False).json()["videos"] == [1]
    with pytest.raises(VizbenchError, match=r"Name imu\.csv after one recording, such as a, sound"):
        served(session["reference"], sensor=session["sensor"])


def test_looking_around(page, served, session):
    screen = Screen(page, served(**session))
    screen.expect_order(IDS)
    strong, weak, none = screen.opacities("walk@model", 0.1, 0.3, 0.5)
    assert strong > weak > none == 0

    page.mouse.move(*screen.point("walk@model", 0.1))
    expect(page.locator("#tooltip")).to_contain_text("duration4.000 sscore0.9note<b>fast</b>")
    page.mouse.move(*screen.point("walk@labels", 0.001))
    page.mouse.wheel(0, -347)  # twice as large, so the first five seconds fill the screen
    page.evaluate("import('/static/state.js').then(({state}) => { window.shown = state })")
    page.wait_for_function("shown.view[1] < 5.1")
    assert screen.opacities("walk@labels", 0.9) == [255]
    screen.drag(screen.point("walk@labels", 0.7), screen.point("walk@labels", 0.2))
    assert screen.opacities("walk@labels", 0.45, 0.55) == [255, 0]
    page.get_by_role("button", name="Turn", exact=True).click()
    assert screen.opacities("walk@labels", 0.1) == [0]
    expect(page.locator("#steps button").first).to_have_text("<i>Walk</i>")

    page.click("#fit")
    page.keyboard.down("Shift")
    screen.drag(screen.point("walk@labels", 0.2), screen.point("walk@labels", 0.4))
    page.keyboard.up("Shift")
    expect(page.locator("#sensors-window")).to_contain_text(
        re.compile(r"acc x (199|20\d) to (39|40)")
    )


def test_arranging_and_saving(page, served, session, tmp_path):
    screen = Screen(page, served(**session))
    screen.drag(screen.point("protocol", -0.3), screen.point("walk@model", -0.3, 0.1))
    screen.expect_order(["protocol", *IDS[:3]])
    page.mouse.click(*screen.point("turn@labels", 0.71))
    page.click("#order")
    screen.expect_order(["turn@labels", "protocol", *IDS[:2]])
    page.get_by_label("protocol").uncheck()
    screen.lane("walk@model").locator("input").fill("#ff0000")

    page.fill("#command", "errors walk@m")
    expect(page.locator(".lane.lit b")).to_have_text("walk@model")
    page.keyboard.press("Tab")
    expect(page.locator("#command")).to_have_value("errors walk@model ")
    screen.run("errors walk@model nothing", "Unknown track 'nothing'")
    screen.run("recall 2 3", "0.8000")
    filled, empty, outside = screen.opacities("recall_1", 0.2, 0.45, 0.7)
    assert filled > 4 * empty > outside == 0

    with page.expect_download() as download:
        page.click("#save")
    rows = Workspace(open_tracks(download.value.path())).rows
    assert [row.track.id for row in rows if row.visible] == ["turn@labels", *IDS[:2], "recall_1"]
    assert rows[2].color == "#ff0000"


def test_thresholds_are_dragged_on_the_area_and_on_the_curve(page, served, session):
    screen = Screen(page, served(**session, commands=["recall 1 2"]))
    screen.lane("walk@model").get_by_text("area").click()
    screen.drag(screen.point("walk@model", 0.8), screen.point("walk@model", 0.8, 0.28))
    expect(screen.lane("recall_1")).to_contain_text("0.4 = recall")

    screen.run("roc 1 2", "AUC 0.9800")
    expect(page.locator(".scores .chosen td").nth(4)).to_have_text("0.400")
    box = page.locator(".roc").bounding_box()
    page.mouse.click(box["x"] + 0.33 * box["width"], box["y"] + 10)
    expect(screen.lane("walk@model")).to_contain_text("score ≥ 0.3")
    expect(page.locator(".scores .chosen td").nth(4)).to_have_text("1.000")


def test_the_video_follows_the_cursor_and_plays_a_tracks_events(page, served, session, tmp_path):
    screen = Screen(page, served(**session, video=tmp_path / "sound.wav"))
    page.mouse.click(*screen.point("walk@labels", 0.3))
    page.wait_for_function("Math.abs(document.querySelector('video').currentTime - 3) < 0.05")
    screen.lane("turn@labels").get_by_text("play").click()
    expect(page.locator("#video-window")).to_contain_text("Played 2 events")
    played = page.evaluate("""() => { const {played} = document.querySelector('video');
        return Array.from({length: played.length}, (_, n) => played.start(n)) }""")
    assert played[0] == pytest.approx(7, abs=0.05)
    expect(page.locator("#readout")).to_contain_text(re.compile(r"Cursor: [89]\."))


def test_events_that_the_video_does_not_reach_are_left_out(page, served, session, tmp_path):
    screen = Screen(page, served(**session, video=tmp_path / "sound.wav", video_offset=2.5))
    screen.lane("turn@labels").get_by_text("play").click()
    window = page.locator("#video-window")
    expect(window).to_contain_text("Played 1 event of turn@labels. The video does not reach 1 more")
    assert page.evaluate("document.querySelector('video').played.start(0)") > 9
    page.mouse.click(*screen.point("walk@labels", 0.9))
    expect(window).to_contain_text("The video ends at 7.500 s")


def test_dropouts_other_classes_long_ids_and_the_command_line(page, served, session):
    rows = (f"{n / 10},{n},{'' if n % 5 or 60 < n < 90 else n}\n" for n in range(100))
    kept = (row for n, row in enumerate(rows) if not 20 < n < 30)
    session["sensor"].write_text("time,fast,slow\n" + "".join(kept))
    long = [Track.of([(0, 1)], id=f"{'recording_' * 5}{n}", score=[1]) for n in (1, 2)]
    screen = Screen(page, served(*long, **session))
    page.click("#sensors")
    for channel in ("fast", "slow"):
        assert page.get_by_label(channel).locator("path").get_attribute("d").count("M") == 2
    names = page.locator("#track-list span, .lane b")
    assert names.evaluate_all("all => all.every((n) => n.scrollWidth <= n.clientWidth)")

    page.click("#performance")
    expect(page.get_by_label("Reference").locator(":checked")).to_have_text("walk@labels")
    page.get_by_label("Predicted").select_option(label=long[0].id)
    expect(page.locator("#performance-window")).to_contain_text("Choose a reference")
    expect(page.locator(".scores td")).to_have_count(0)

    screen.run("help", "Commands: union")
    expect(page.locator("#help-window")).to_be_visible()
    page.fill("#command", "negate walk")
    expect(page.locator("#suggestions li")).to_have_count(2)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("#command")).to_have_value("negate walk@labels ")


def test_details_list_a_classifiers_versions(page, served):
    def version(number, author):
        details = {"classifier": "Walk", "version": number, "commit": number * 40, "author": author}
        track = Track.of([(0, 1)], id=f"Walk{number}")
        return replace(track, name="Walk", details=details | {"parameters": {"cut": int(number)}})

    screen = Screen(page, served(version("1", "Ann"), version("2", "<Bo>")))
    screen.lane("Walk1").get_by_text("info").click()
    expect(page.locator("#details-window tr").last.locator("td")).to_have_text(
        ["2", "22222222", "<Bo>", "2"]
    )


def test_errors_shows_where_two_runs_part(comparison):
    one, other = comparison.runs[0], comparison.runs[-1]
    rows = Dataset.open(comparison.path / "dataset").rows("test")
    order = np.argsort(rows["n_edges"], kind="stable")
    wrong = [(run.test["prediction"] != run.test["label"])[order] for run in (one, other)]
    parted = Workspace(open_tracks(one, other, by="n_edges")).run("errors 1 2").track
    items = [item for start, end in parted.intervals() for item in range(int(start), int(end))]
    assert items == np.flatnonzero(wrong[0] != wrong[1]).tolist() != []
    with pytest.raises(VizbenchError, match="Did you mean n_edges"):
        open_tracks(one, by="edges")


def test_each_item_is_an_event_and_keeps_its_parameters(comparison, tmp_path):
    tracks = open_tracks(comparison.runs[0], comparison.runs[-1], by="n_edges")
    save(tracks, tmp_path / "runs.json.gz")
    for source in (tracks, open_tracks(tmp_path / "runs.json.gz")):
        one, other, _ = source
        assert one // other == one - other != one.match(other) == one & other
        assert len(one) == one.duration
        many = [track.filter("n_edges>45") for track in (one, other, one ^ other, ~(one | other))]
        assert many[2] == many[0] ^ many[1] and len(many[2]) > 0
        assert many[3] == one.threshold(0).filter("n_edges>45") - (one | other)


def test_a_bundle_reopens_with_its_runs_pictures_and_no_track_twice(comparison, tmp_path):
    space = Workspace(open_tracks(comparison, by="n_edges"))
    for command in ("errors 1 2", "rename 1 mine", "threshold mine 2", "order 2"):
        space.run(command)
    save(space.tracks, tmp_path / "saved.json.gz")
    reopened = open_tracks(comparison, tmp_path / "saved.json.gz")
    assert reopened.ids == space.tracks.ids and reopened["mine"].cutoff == 2


def test_many_seeds_hide_behind_their_mean_and_may_leave_items_out(comparison):
    run, dataset = comparison.runs[0], Dataset.open(comparison.path / "dataset")
    labels, seeds = run.test["label"][:20], []
    for seed in range(12):
        seeds.append(Run(run.path, run.manifest.model_copy(update={"seed": seed, "recipe": None})))
        test = {"prediction": labels + 4 * (seed < 3), "answered": np.full(20, seed > 0)}
        vars(seeds[-1])["test"] = test | {"label": labels}
    items = Items(seeds, {run.manifest.images_digest: dataset})
    mean, _ = (row.track for row in Workspace(items.tracks()).rows if row.visible)
    assert mean.id == run.manifest.technique and mean.blocks.scores.tolist() == [1] * 20
    answers = list(items.describe(0)["pictures"][0]["answers"].values())
    assert answers[:4] == [None, labels.min() + 4, labels.min() + 4, labels.min()]


def test_a_click_shows_an_items_pictures(page, served, comparison):
    dataset = Dataset.open(comparison.path / "dataset")
    rows, address = dataset.rows("test"), served(comparison)
    row = np.argsort(rows["label"], kind="stable")[30]
    screen = Screen(page, address)
    page.mouse.click(*screen.point("label", 30.5 / len(rows["id"])))
    expect(page.locator("#item-window")).to_contain_text(f"id {rows['id'][row]}")
    for technique in dataset.manifest.techniques:
        source = page.get_by_alt_text(technique).get_attribute("src")
        picture = httpx.get(address + source, trust_env=False).content
        assert picture == dataset.pngs(technique, "test")[row]

    page.click("#performance")
    wrong = int((comparison.runs[0].test["prediction"] != rows["label"]).sum())
    expect(page.locator(".scores .chosen td").nth(2)).to_have_text(str(wrong))
    page.locator("#performance-window").get_by_label("Close").click()

    screen.run(f"filter (threshold 1 0) id={rows['id'][row]}", "1 of")
    x, y = screen.point("filter_1", 30 / len(rows["id"]))
    page.mouse.move(x - 1, y)
    expect(page.locator("#tooltip")).to_contain_text("item30")
    page.mouse.click(x - 1, y)
    expect(page.locator("#readout")).to_have_text("Cursor: item 30")
    assert page.locator("#item-window").bounding_box()["y"] > y
