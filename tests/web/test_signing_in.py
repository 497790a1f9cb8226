from playwright.sync_api import expect


def test_the_link_of_weft_open_signs_in_once(visit, demo):
    link = demo.cli("open", "--print").stdout.strip()
    page = visit(None).open(link)
    expect(page.get_by_role("link", name="admin", exact=True)).to_be_visible()
    assert page.url == f"{demo.url}/" and page.evaluate("document.cookie") == ""

    late = visit(None)
    expect(late.open(link).get_by_role("alert")).to_contain_text("used already")
    late.expect_fault("401")
    late.check("sign-in")
