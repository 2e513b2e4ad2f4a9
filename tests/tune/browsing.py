"""Drives the page in Chromium. Run it only in a network that has nothing but loopback."""

import contextlib
import shutil

with contextlib.suppress(ImportError):  # The tests then skip.
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    for flag in ("headless=new", "no-sandbox", "disable-dev-shm-usage", "disable-gpu"):
        options.add_argument("--" + flag)
    options.add_argument("--window-size=1280,900")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as page:
        yield page


def find(page, selector):
    return page.find_element("css selector", selector)


def drag(page, area, frame_width, frame_height):
    """Drags over X, Y, W and H of the frame."""
    canvas = find(page, "#picture")
    zoom = min(canvas.size["width"] / frame_width, canvas.size["height"] / frame_height)
    x, y, width, height = area
    start = round((x - frame_width / 2) * zoom), round((y - frame_height / 2) * zoom)
    mouse = webdriver.ActionChains(page, duration=0).move_to_element_with_offset(canvas, *start)
    mouse.click_and_hold().move_by_offset(round(width * zoom), round(height * zoom))
    mouse.release().perform()
