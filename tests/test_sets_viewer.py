"""The linked maps, through their routes and in a real browser."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from vizbench import sets
from vizbench.sets.viewer.routes import viewer_app
from vizbench.sets.viewer.surfaces import GRID
from vizbench.web.server import running

WORLD = runpy.run_path(Path(__file__).parents[1] / "benchmarks/synthetic_sets.py")["world"](80, 60)
MARKUP = "<img src=x onerror=alert(1)>"
STRENGTH = WORLD.set_latents[:, 0]
STRONG, WEAK = (f"s{index:06}" for index in (STRENGTH.argmax(), STRENGTH.argmin()))


@pytest.fixture(scope="module")
def model():
    games = [
        {"set": f"s{a:06}", "opponent": f"s{b:06}", "lead": STRENGTH[a] - STRENGTH[b], "odd": a % 2}
        for a, b in np.random.default_rng(0).integers(80, size=(300, 2))
    ]
    members = [row | {"club": MARKUP} for row in WORLD.members]
    return sets.fit(members=members, sets=WORLD.sets, outcomes=games, extra=["club"], steps=30)


@pytest.fixture(scope="module")
def client(model):
    return TestClient(viewer_app(model), base_url="http://localhost")


def view(client, **selection):
    return client.post("/api/view", json=selection).json()


def seats_of(name):
    return [row for row in WORLD.sets if row["set"] == name]


def test_a_selected_set_recolours_the_other_maps(client, model):
    average, strong, weak = (view(client, set=name)["surfaces"] for name in (None, STRONG, WEAK))
    levels = [np.mean(surfaces["opponent"]["values"]) for surfaces in (weak, average, strong)]
    assert levels[0] + 0.4 < levels[1] < levels[2] - 0.4
    members = model.maps["member"].at(row["member"] for row in seats_of(STRONG))
    assert (members - GRID[np.argmax(strong["member"]["values"])]).norm(dim=1).min() < 0.25


def test_the_prediction_is_that_of_the_command(client, model):
    (row,) = sets.predict(model, sets=seats_of(STRONG), opponent=WEAK)
    shown = view(client, set=STRONG, opponent=WEAK)["prediction"]
    assert shown[0] == pytest.approx([row["lead"], row["lead_sd"]], abs=1e-4)


def test_every_colouring_works(client):
    for panel in client.get("/api/maps").json()["panels"]:
        for layer in panel["layers"]:
            surfaces = view(client, member=[0.1, 0.2], layers={panel["name"]: layer})["surfaces"]
            shown = surfaces[panel["name"]]
            values = [
                value for value in shown["values"] or shown["dots"] or () if value is not None
            ]
            assert not values if layer.startswith("extra:") else np.ptp(values) > 0


def test_a_member_leads_to_the_sets_that_use_its_kind(client):
    member = view(client, member="m00007")["member"]
    assert dict(member["features"])["a"] == WORLD.members[7]["a"]
    distances = np.linalg.norm(0.8 * WORLD.set_latents - WORLD.member_latents[7], axis=1)
    assert distances[[index for index, _ in member["users"]]].mean() < 0.5 * distances.mean()


@pytest.mark.parametrize(
    "selection",
    [
        {"set": "nobody"},
        {"condition": "rain"},
        {"outcome": 2},
        {"set": [3, 0]},
        {"lineup": []},
        {"lineup": [{"member": "m00001", "role": "chief"}]},
        {"layers": {"set": "feature:z"}},
    ],
)
def test_bad_selections_get_a_message(client, selection):
    assert set(view(client, **selection)) == {"error"}


def test_exploring_in_a_browser(page, model):
    def canvas(name):
        return page.locator(f"[data-map={name}] canvas")

    def picture(name):
        return canvas(name).evaluate("canvas => canvas.toDataURL()")

    def click(kind, name):
        x, y = model.maps[kind].at([name])[0].tolist()
        size = canvas(kind).bounding_box()["width"]
        canvas(kind).click(position={"x": size * (0.5 + 0.47 * x), "y": size * (0.5 - 0.47 * y)})

    prediction = page.locator("#prediction")
    with running(viewer_app(model, MARKUP)) as address:
        page.goto(address)
        expect(prediction).to_contain_text("the average set against the average opponent")
        before = [picture(name) for name in ("member", "opponent")]
        click("set", STRONG)
        expect(prediction).to_contain_text(STRONG)
        assert not {picture("member"), picture("opponent")} & set(before)
        expect(page.locator("#lineup input")).to_have_count(len(seats_of(STRONG)))

        newcomer, unmoved = seats_of(WEAK)[0]["member"], picture("set")
        page.get_by_label("Member 1", exact=True).fill(newcomer)
        page.keyboard.press("Enter")
        expect(prediction).to_contain_text("change")
        assert float(prediction.locator("tr").nth(1).locator("td").last.inner_text()) < 0
        assert picture("set") != unmoved

        page.get_by_label("Member 2", exact=True).fill("nobody")
        page.keyboard.press("Enter")
        expect(page.locator("#notice")).to_contain_text("Unknown member 'nobody'")
        page.click("#undo")
        expect(prediction).not_to_contain_text("change")
        page.click("#suggest")
        expect(prediction).to_contain_text("change")

        click("member", newcomer)
        expect(page.locator("#member")).to_contain_text(MARKUP)
        page.get_by_label("Colour of the member map").select_option("extra:club")
        expect(page.locator("[data-map=member] .legend")).to_have_text(MARKUP)
        assert page.locator("img").count() == 0
        page.click("#clear")
        expect(prediction).to_contain_text("the average set")
