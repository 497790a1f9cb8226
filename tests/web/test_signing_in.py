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


def test_a_password_leads_to_the_address_asked_for_and_an_ended_sign_in_keeps_the_view(visit, demo):
    user, visitor = demo.new_user(), visit(None)
    demo.admin(
        'mutation($user: String) { setPassword(user: $user, password: "a few plain words") { id } }',
        user=user.name,
    )
    page = visitor.open("/?q=orders")
    page.get_by_label("User name").fill(user.name)
    page.get_by_label("Password").fill("a few plain words")
    page.keyboard.press("Enter")
    expect(page.get_by_role("searchbox")).to_have_value("orders")

    (signed_in,) = [
        token for token in user("{ viewer { tokens { id isBrowsers } } }")["tokens"] if token["isBrowsers"]
    ]
    user("mutation($id: ID!) { revokeToken(id: $id) { id } }", id=signed_in["id"])
    page.get_by_role("searchbox").fill("revenue")
    dialog = page.get_by_role("dialog", name="Your sign-in has ended")
    dialog.get_by_role("button", name="Use a token instead").click()
    dialog.get_by_label("Token").fill(user.token)
    page.keyboard.press("Enter")
    expect(dialog).to_be_hidden()
    expect(page.get_by_role("searchbox")).to_have_value("revenue")

    page.get_by_role("button", name="Use the dark theme").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("data-scheme", "dark")
