"""The status page, in Chromium."""

import json

import pytest

from harness.browser import Browser
from harness.watching import Site

MARKUP = "<img src=x onerror=alert(1)><b>bold"
TOKEN = "5f0c2a9d7b1e4c68"


@pytest.fixture(scope="module")
def browser():
    with Browser() as started:
        yield started


def logs(tmp_path, name):
    (tmp_path / "app.log").write_text(f"{{}}\n{MARKUP}\n")
    transforms = [{"validate": {"shapes": {"event": "{json}"}}}]
    return json.dumps(
        {"name": name, "source": f"tail:{tmp_path}/app.log", "transforms": transforms, "sink": "-"}
    )


def test_draws_pipelines_and_keeps_markup_as_text(levada, browser, mysql, database, tmp_path):
    mysql.execute(f"CREATE TABLE `{MARKUP}` (id INT PRIMARY KEY)", f"INSERT INTO `{MARKUP}` VALUES (1), (2)")
    shop = json.dumps({"name": "shop", "source": mysql.url(database), "sink": "-"})
    # MySQL names a user that it refuses only if it knows one of that name.
    mysql.execute("CREATE USER IF NOT EXISTS '<b>nobody' IDENTIFIED BY 'unsaid'")
    fails = json.dumps({"name": "fails", "source": mysql.url(database, "<b>nobody"), "sink": "-"})
    (tmp_path / "all.yaml").write_text("\n---\n".join([shop, logs(tmp_path, MARKUP), fails]))
    site = Site.start(levada, tmp_path / "all.yaml")
    site.wait_for(lambda status: status["copy"]["tables_copied"] and len(status["history"]) >= 2, "shop")
    browser.open(site.url)
    browser.wait_for("article")
    assert len(browser.texts("[data-name=shop] polyline")) == 2, "the plots are drawn from the first answer"

    mysql.execute(f"ALTER TABLE `{MARKUP}` ADD `<i>x` INT")
    browser.wait_for(".changes p", f"{database}.{MARKUP} added <i>x")
    browser.wait_for(".position code", mysql.position())
    browser.wait_for("article.failed .message", "<b>nobody")
    assert browser.texts(".hint")
    assert browser.texts(".copies code") == [f"{database}.{MARKUP}"]
    assert browser.texts(".letters pre") == [MARKUP]
    assert any(name.startswith(MARKUP) for name in browser.texts("h2"))
    assert browser.texts("[data-name=shop] .endpoint p") == ["2 read", "2 delivered"]
    assert browser.texts(".channel li") == ["validate"]
    assert browser.texts("#summary") == ["3 pipelines, 1 not ready"]
    assert not browser.texts("main img, main i, .message *")
    assert not browser.faults
    assert all(url.startswith(site.url) for url in browser.requests)

    site.live.terminate()
    browser.wait_for("#notice:not([hidden])", "does not answer")


def test_shows_rows_once_given_the_token(levada, browser, tmp_path):
    (tmp_path / "logs.yaml").write_text(logs(tmp_path, "logs"))
    site = Site.start(levada, tmp_path / "logs.yaml", env={"LEVADA_HTTP_TOKEN": TOKEN})
    browser.open(site.url, width=400, scheme="dark")
    browser.wait_for(".letters .withheld", "Needs a token")

    def enter(token):
        browser.evaluate("document.getElementById('token').focus()")
        browser.call("Input.insertText", text=token)
        browser.evaluate("document.querySelector('#unlock button').click()")

    enter("wrong")
    browser.wait_for("#unlock.refused")
    enter(TOKEN)
    browser.wait_for(".letters pre", MARKUP)
    assert not any(TOKEN in url for url in browser.requests)
    assert browser.evaluate("document.documentElement.scrollWidth") <= 400
    assert browser.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(13, 20, 22)"
