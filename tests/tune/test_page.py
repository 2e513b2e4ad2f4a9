"""The tuning page, in a real browser."""

import importlib.util
import shutil
from pathlib import Path

import pytest
from browsing import chromium, drag, find
from tuning import area_of, replayed_blobs, save_scene, tuning, wait_for

ENTER, LEFT, DOWN, SHIFT = "\ue007", "\ue012", "\ue015", "\ue008"
MARKUP = "<img src=x onerror=alert(1)>"
COLOUR_AT = """
const [canvas, x, y] = [document.getElementById("picture"), ...arguments];
return [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data];"""
# Gives the page a camera's controls, and keeps what it asks of them.
WITH_CONTROLS = """
const [name, real] = [arguments[0], window.fetch];
window.fetch = async (url, options) => {
  if (url.startsWith("control")) [window.asked, url, options] = [url, "state", {}];
  const reply = await (await real(url, options)).json();
  const menu = {name, value: 0, min: 0, max: 1, step: 1, items: [[0, name], [1, "Manual"]]};
  return new Response(JSON.stringify(reply.controls ? {...reply, controls: [menu]} : reply));
};"""


@pytest.fixture(scope="module")
def page():
    if not shutil.which("chromedriver") or not importlib.util.find_spec("selenium"):
        pytest.skip("this needs chromium, chromium-driver and python3-selenium")
    with chromium() as browser:
        yield browser


def expect(page, selector, words):
    wait_for(
        lambda: any(words in each.text for each in page.find_elements("css selector", selector))
    )


def test_two_picks_a_refusal_and_a_save_give_replay_the_same_blobs(page):
    with tuning(save_scene("clip.ppm"), "--save", "balls.conf") as server:
        page.get(server.address)
        expect(page, "#shape", "320×180")
        find(page, "#pause").click()
        expect(page, "#status", "Paused")
        assert find(page, "#rate").text == "–"
        drag(page, area_of(0), 320, 180)
        expect(page, "#blobs", "2")
        drag(page, area_of(2), 320, 180)
        expect(page, "#blobs", "3")
        expect(page, "#pixel", "H 11")
        expect(page, "#histogram-hue", "Hue 10")
        assert page.execute_script(COLOUR_AT, 0.9 * 9 / 16, 0.4)[1] > 190  # Cyan, over the blue.
        assert page.get_log("browser") == []

        find(page, "#setting-gap").send_keys("99" + ENTER)
        expect(page, "#setting-gap-refusal", "16")
        find(page, "#save").click()
        expect(page, "#outcome", "Saved balls.conf")
        assert "gap" not in Path("balls.conf").read_text()
        expect(page, "#lines pre", "nonzero replay")
        frame = server.frame()
        assert sorted(blob["class"] for blob in frame["blobs"]) == [1, 1, 2]
        assert frame["blobs"] == replayed_blobs("clip.ppm", "balls.conf", frame["number"])
    expect(page, "#alarm", "The server is lost")


def test_names_stay_text_and_the_keyboard_picks(page):
    with tuning(save_scene(MARKUP + ".ppm", frames=1), "--save", MARKUP) as server:
        page.get(server.address)
        expect(page, "#input", MARKUP)
        expect(page, "#status", "Still")
        page.execute_script(WITH_CONTROLS, MARKUP)
        find(page, "#picture").send_keys(LEFT + SHIFT + DOWN + SHIFT + ENTER)
        expect(page, "#camera label", MARKUP)
        assert len(server.get("state")["classes"]) == 1
        expect(page, "#camera option", MARKUP)
        find(page, "#camera select").send_keys(DOWN)
        assert wait_for(lambda: page.execute_script("return window.asked")).endswith("&value=1")
        find(page, "#save").click()
        expect(page, "#outcome", MARKUP)
        assert not page.find_elements("css selector", "img")


def test_a_sample_widens_a_class_after_a_new_one_was_refused(page):
    classes = ",".join(["60:61/250:255/250:255"] * 8)
    with tuning(save_scene("one.ppm", frames=1), "--classes", classes) as server:
        page.get(server.address)
        expect(page, "#shape", "320×180")
        drag(page, area_of(2), 320, 180)
        expect(page, "#refusal", "8 classes")
        find(page, "#tool label:nth-child(2)").click()
        drag(page, area_of(2), 320, 180)
        expect(page, "#blobs", "1")
