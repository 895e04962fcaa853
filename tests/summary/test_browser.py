"""The page as a local file in Chromium."""

import os
import shutil
from base64 import b64decode

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

FLAGS = (
    "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
)


@pytest.fixture(scope="module")
def browser():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium does not start as root with its sandbox.
    for flag in [*FLAGS.split(), "disable-sync", *["no-sandbox"] * (os.geteuid() == 0)]:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as started:
        yield started


def visit(browser, folder, alone, width=1000):
    """A copy, away from all other results, as a colleague has it."""
    size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.get(shutil.copy(folder / "summary.html", alone / "sent.html").as_uri())


def each(browser, selector, expression):
    return browser.execute_script(
        f"return [...document.querySelectorAll('{selector}')].map(e => {expression})"
    )


@pytest.mark.parametrize("width", [360, 1200])
@pytest.mark.parametrize("study", ["imaged", "screen"])
def test_the_page_fits_its_window_and_needs_no_other_file(browser, request, tmp_path, study, width):
    visit(browser, request.getfixturevalue(study), tmp_path, width)
    each(browser, "details", "e.open = true")
    assert each(browser, "html", "e.scrollWidth - e.clientWidth") == [0]
    assert min(each(browser, "main img", "e.naturalWidth")) > 100
    assert min(each(browser, ".figures img", "e.width / e.naturalWidth")) > 0.85
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert all(each(browser, 'a[href^="#"]', "!!document.getElementById(e.hash.slice(1))"))
    assert browser.get_log("browser") == []


def test_labels_stay_text(browser, imaged, labels, tmp_path):
    visit(browser, imaged, tmp_path)
    assert not browser.find_elements("id", "x")
    assert all(label in browser.find_element("tag name", "main").text for label in labels)


def test_image_outline_and_curve_step_together(browser, imaged, tmp_path):
    def state():
        pictures = each(
            browser, ".pane", "[e.querySelector(`img`).src, e.querySelector(`figcaption`).innerText]"
        )
        return pictures[0], each(browser, "#player circle", "[e.cx.baseVal.value, e.cy.baseVal.value]")[0]

    visit(browser, imaged, tmp_path)
    Select(browser.find_element("tag name", "select")).select_by_index(0)
    slider, seen = browser.find_element("tag name", "input"), []
    for key in (Keys.HOME, Keys.RIGHT, Keys.RIGHT):
        slider.send_keys(key)
        seen.append(state())
    assert len({image for (image, _), _ in seen}) == 3
    for ((_, caption), _), time_h in zip(seen, (0, 8, 16), strict=True):
        assert caption.startswith(f"{time_h} h: ")
        assert float(caption.split()[2]) == pytest.approx(600 - 28 * time_h, abs=25)
    (line,) = each(browser, "#player .pane0 polyline", "[...e.points].map(p => [p.x, p.y])")
    assert [dot for _, dot in seen] == line

    Select(browser.find_element("tag name", "select")).select_by_index(3)
    slider.send_keys(Keys.LEFT)
    assert state()[0][1] == "8 h: left out"
    button = browser.find_element("tag name", "button")
    button.click()
    assert button.text == "Pause"


def test_the_player_agrees_with_its_controls_after_back(browser, imaged, tmp_path):
    visit(browser, imaged, tmp_path)
    Select(browser.find_element("tag name", "select")).select_by_index(2)
    browser.find_element("tag name", "input").send_keys(Keys.HOME)
    browser.get("about:blank")
    browser.back()
    expected = """(({ reels, times }) => reels[e.querySelector("select").selectedIndex].frames.find(
        (frame) => frame.time === times[document.querySelector("input").value]
    ).image)(JSON.parse(document.querySelector("#player script").textContent))"""
    WebDriverWait(browser, 5).until(
        lambda _: all(each(browser, ".pane", f"e.querySelector(`img`).src === {expected}"))
    )


def test_an_image_is_enlarged_by_a_click(browser, imaged, tmp_path):
    visit(browser, imaged, tmp_path)
    image, enlarged = (
        browser.find_element("css selector", selector) for selector in (".pane img", "#zoom img")
    )
    image.click()
    assert enlarged.get_attribute("src") == image.get_attribute("src")
    assert enlarged.size["width"] > 2 * image.size["width"]
    enlarged.click()
    assert not enlarged.is_displayed()


def test_48_conditions_print_on_a_few_pages(browser, screen, tmp_path):
    visit(browser, screen, tmp_path)
    assert 1 < b64decode(browser.print_page()).count(b"/Type /Page\n") <= 4
