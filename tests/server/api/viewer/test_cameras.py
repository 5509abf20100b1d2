"""Live cameras in the viewer, in Chromium, against real servers and cameras."""

import signal
from contextlib import closing
from http.server import BaseHTTPRequestHandler

from playwright.sync_api import expect

from tests.support.browser import LINES, click_on, download_rows, start_download
from tests.support.cable import Cable
from tests.support.programs import eventually, free_port
from tests.support.server import camera_table
from tests.support.web import WebServer

TOKEN = "0123456789abcdef/+="
READ = "read = true"


def test_a_camera_behind_a_token_is_shown_and_its_outage_too(start_server, rtsp_server, page):
    config = camera_table("gate", rtsp_server.publish())
    server = start_server(config=config, env={"LINETRAIL_TOKEN": TOKEN}).ready()
    assert server.get("/viewer/cameras")[0] == server.get("/viewer/watch?name=gate")[0] == 401
    server.token = TOKEN
    page.goto(server.url)
    page.fill("#token", TOKEN)
    page.keyboard.press("Enter")
    page.select_option("#cameras", "gate")
    expect(page.locator("polygon")).to_have_count(1)
    expect(page.locator("#canvas")).to_have_attribute("width", "320")
    expect(page.locator("#tracks img")).to_have_count(1)
    expect(page.locator("#status")).to_contain_text("frames/s · lag")
    expect(page.locator("#note")).to_contain_text("gate does not read its text")

    rtsp_server.kill()
    expect(page.locator("#curtain")).to_contain_text("gate is down")
    assert "certificate" not in server.log_text
    rtsp_server.start()
    expect(page.locator("#curtain")).to_be_hidden()
    expect(page.locator(".gap").first).to_contain_text("gate was not being watched")
    page.close()
    eventually(lambda: server.metric("camera_watchers") == 0)


def test_lines_outlast_a_reload_a_switch_a_cut_and_the_camera(start_server, http_camera, page):
    yard = camera_table("yard", f"http://127.0.0.1:{free_port()}/")
    server = start_server(config=yard + camera_table("gate", http_camera.url(), READ)).ready()
    lines, curtain = page.locator(LINES), page.locator("#curtain")
    with closing(Cable(server.url)) as cable:
        page.goto(f"http://{cable.address}/?camera=gate")
        expect(lines).to_have_text(["GATE 12"])
        expect(page.locator("#note")).to_contain_text("serve with --store")
        click_on(page, page.locator("polygon"))
        expect(page.locator("#hint")).to_have_text("Following line 1.")
        http_camera.text = "EXIT 7"
        expect(page.locator("#hint")).to_have_text("Line 1 has gone.")
        expect(page.locator("polygon:not(.followed)")).to_have_count(1)
        expect(lines).to_have_text(["EXIT 7", "GATE 12"])

        page.reload()
        expect(lines).to_have_text(["EXIT 7", "GATE 12"])
        page.select_option("#cameras", "yard")
        expect(curtain).to_contain_text("yard is down")
        expect(lines).to_have_count(0)
        page.go_back()
        expect(curtain).to_be_hidden()
        expect(lines).to_have_text(["EXIT 7", "GATE 12"])

        page.hover("#tracks button >> nth=0")
        cable.cut()
        expect(curtain).to_contain_text("gate is out of reach")
        http_camera.text = "BAY 345"
        cable.is_plugged_in = True
        expect(page.locator("#count")).to_have_text("3 lines · 1 new line waiting")
        expect(lines).to_have_text(["EXIT 7", "GATE 12"])
        page.mouse.move(0, 0)
        expect(lines).to_have_text(["BAY 345", "EXIT 7", "GATE 12"])
        assert [row["track_id"] for row in download_rows(page) if row["type"] == "start"] == [
            1,
            2,
            3,
        ]
        table = download_rows(page, "csv")
        assert [row["text"] for row in table] == ["GATE 12", "EXIT 7", "BAY 345"]
        assert all(row["camera"] == "gate" and row["wall_time"] for row in table)

        server.reload(yard)
        expect(curtain).to_contain_text("the operator removed the camera")
        expect(lines).to_have_count(3)
        expect(page.locator("#download")).to_be_enabled()


def test_a_frozen_server_and_a_new_token_are_told_of_and_got_over(start_server, http_camera, page):
    def start(token):
        config = "limits.streams = 1\n" + camera_table("gate", http_camera.url(), READ)
        return start_server("--http", address, config=config, env={"LINETRAIL_TOKEN": token})

    def sign_in(token):
        page.fill("#token", token)
        page.keyboard.press("Enter")
        expect(page.locator("polygon")).to_have_count(1)

    address = f"127.0.0.1:{free_port()}"
    first = start(TOKEN).ready()
    page.goto(f"{first.url}/?camera=gate")
    sign_in(TOKEN)
    expect(page.locator(LINES)).to_have_text(["GATE 12"])
    click_on(page, page.locator("polygon"))
    processes = [first.process, *first.workers]
    for process in processes:
        process.send_signal(signal.SIGSTOP)
    start_download(page, "csv")
    expect(page.locator("#curtain")).to_contain_text("out of reach", timeout=20_000)
    expect(page.locator("polygon")).to_have_count(0)
    expect(page.locator("#problem")).to_contain_text("the server cannot be reached")
    for process in processes:
        process.send_signal(signal.SIGCONT)
    expect(page.locator("#curtain")).to_be_hidden()
    expect(page.locator("#problem")).to_be_hidden()
    expect(page.locator(".gap").first).to_be_visible()
    assert download_rows(page, "csv")[0]["text"] == "GATE 12"  # though the camera fills the limit

    first.process.kill()
    first.process.wait()
    http_camera.text = "EXIT 7"
    start(TOKEN[::-1])
    expect(page.locator("#sign-in")).to_contain_text("does not take that token")
    expect(page.locator("#curtain")).to_have_text("Sign in to go on.")
    expect(page.locator("#canvas")).to_be_hidden()
    expect(page.locator("#tracks li")).to_have_count(0)
    expect(page.locator("#download")).to_be_disabled()
    expect(page.locator("#problem")).to_be_hidden()
    sign_in(TOKEN[::-1])
    expect(page.locator("#hint")).to_have_text("Line 1 has gone.")
    expect(page.locator(LINES).first).to_have_text("EXIT 7")
    expect(page.locator(LINES).last).to_have_text("GATE 12")


def test_a_long_list_says_what_it_leaves_out_and_drops_what_is_discarded(server, page):
    """No camera shows ten thousand lines in a moment, so the socket's messages are made up."""
    page.add_init_script("""window.WebSocket = class {
        constructor() {
            const bookmark = { streamId: "made up" };
            const send = (row) => this.onmessage({ data: JSON.stringify({ row, bookmark }) });
            const span = { start: 0, end: 1, wall_time: 1e9 };
            if (!window.hasSent) setTimeout(() => {
                for (let n = 1; n < 10002; n++) {
                    send({ type: "track", track_id: n, text: `N${n}`, ...span });
                }
                for (const type of ["start", "discard"]) send({ type, track_id: 10002 });
            });
            window.hasSent = true;
        }
        close() {}
    }""")
    page.goto(f"{server.url}/?camera=gate")
    expect(page.locator("#count")).to_have_text("9,001 lines")
    expect(page.locator("#note")).to_contain_text("The oldest 1,000 lines have left this list.")
    expect(page.locator(LINES).first).to_have_text("N10001")
    page.click("#more")
    expect(page.locator(LINES)).to_have_count(400)
    page.fill("#search", "n1001")
    expect(page.locator(LINES)).to_have_text(["N1001"])


def test_a_camera_that_hangs_up_gets_no_advice_on_certificates(start_server, stack, page):
    class HangsUp(BaseHTTPRequestHandler):
        def do_GET(self):
            pass

    camera = stack.enter_context(WebServer(HangsUp))
    server = start_server(config=camera_table("gate", f"http://127.0.0.1:{camera.server_port}/"))
    page.goto(f"{server.url}/?camera=gate")
    expect(page.locator("#curtain")).to_contain_text("the camera closed the connection")
