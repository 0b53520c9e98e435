from willviz.lessons.format import library
from willviz.storage import preferences


def test_details_and_motion_outlast_the_chat_a_lesson_and_the_window(app, launch):
    def choices(driver):
        return driver.state.details, driver.state.motion

    assert choices(app) == (False, True)
    app.command("Details").command("Motion").command("New chat").idle()
    assert choices(app) == (True, False)
    app.until(lambda: preferences.load().details and not preferences.load().motion)
    assert choices(launch().idle()) == (True, False)
    app.window.lesson_mode.begin(library.find(1))
    assert choices(app.at()) == (True, False)
