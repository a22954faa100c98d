"""The linked maps, through their routes and in a real browser."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from playwright.sync_api import expect

from vizbench import sets
from vizbench.sets.viewer.routes import viewer_app
from vizbench.sets.viewer.scene import Scene, Selection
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


def test_observed_results_follow_the_opponent_and_leave_a_changed_line_up(client, model):
    name, opponent = model.data.observations[0].names
    own = [seen for seen in model.data.observations if seen.names[0] == name]
    against = [seen.values for seen in own if seen.names[1] == opponent]
    observed = view(client, set=name, opponent=opponent)["observed"]
    assert (observed["count"], observed["inAll"]) == (len(against), len(own)) != (len(own),) * 2
    assert observed["means"] == pytest.approx(np.mean(against, 0))
    dots = view(client, layers={"set": "observed"})["surfaces"]["set"]["dots"]
    assert dots[int(name[1:])] == pytest.approx(np.mean([seen.values[0] for seen in own]))

    changed = view(client, set=name, lineup=seats_of(STRONG)[:3])
    (row,) = sets.predict(model, sets=seats_of(STRONG)[:3])
    assert changed["observed"] is None
    assert changed["divergence"] == pytest.approx(row["divergence"], abs=1e-4)


def test_a_rare_outcome_is_not_stretched_over_the_colours():
    rare = [{"set": row["set"], "error": n == 7} for n, row in enumerate(WORLD.outcomes)]
    scene = Scene(sets.fit(**WORLD.tables | {"outcomes": rare}, steps=0))
    surface = scene.view(Selection())["surfaces"]["set"]
    assert np.ptp(surface["values"]) < 0.3 * np.ptp(surface["range"])
    assert "The map explains little of error" in scene.overview()["fits"][0]["warnings"][-1]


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
        expect(page.locator("#seats input")).to_have_count(len(seats_of(STRONG)))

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


def test_finding_typing_wishing_and_reloading(page, model):
    def enter(label, text):
        page.get_by_label(label, exact=True).fill(text)
        page.keyboard.press("Enter")

    seats, first, second = page.locator("#seats input"), *seats_of(WEAK)[:2]
    with running(viewer_app(model)) as address:
        page.goto(address)
        expect(page.locator("#fit")).to_contain_text(f"R² {model.held_out.r2['lead'].model:.2f}")
        enter("Find set", STRONG[:-1].upper())
        page.get_by_role("button", name=STRONG).click()
        expect(page.locator("#observed")).to_contain_text("Observed")

        held = []
        page.route("**/api/view", lambda route: held.append(route), times=1)
        enter("Member 1", first["member"][1:])
        page.get_by_label("Member 2", exact=True).fill(second["member"])
        held.pop().continue_()  # the first swap's answer comes while the second name is typed
        expect(page.locator("#observed")).to_be_empty()
        page.keyboard.press("Enter")
        page.wait_for_function("name => location.hash.includes(name)", arg=second["member"])
        page.reload()
        for place, seat in enumerate((first, second)):
            expect(seats.nth(place)).to_have_value(seat["member"])
        expect(page.locator("#divergence")).to_be_visible()

        page.click("#clear")
        weak = sorted(seat["member"] for seat in seats_of(WEAK))[:4]
        page.get_by_label("Available").fill(f"{weak[0]}, {weak[1].upper()}\n{weak[2]}\n{weak[3]}")
        page.get_by_label("Size").fill("3")
        enter("Wanted lead", "max")
        expect(page.locator("#missed")).to_contain_text("misses the goal")
        expect(seats).to_have_count(3)
        assert {box.input_value() for box in seats.all()} < set(weak)
