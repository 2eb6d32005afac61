"""Windows' handlers, called as Windows calls them: on another thread, with no time afterwards."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pmbgnp.controllers.khepera_serial import signals, windows
from pmbgnp.controllers.khepera_serial.khepera import connected
from pmbgnp.controllers.khepera_serial.session import run_policy
from pmbgnp.controllers.khepera_serial.signals import StopRequest
from tests.serial_rig import EXAMPLE, Listener, in_open_floor, served

ENDINGS = {
    "console closed": lambda: windows.on_console_event(2),
    "log-off event": lambda: windows.on_console_event(5),
    "shutdown event": lambda: windows.on_console_event(6),
    "session may end": lambda: windows.on_window_message(0x11),
    "session ends": lambda: windows.on_window_message(0x16),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_handler_stops_the_robot_for_good_without_the_main_thread(ending, monkeypatch):
    monkeypatch.setattr(signals, "_TIDYING_SECONDS", 0)
    robot, request = Listener(in_open_floor()), StopRequest()
    with served(robot, socket=True) as port, connected(port, None, request) as khepera:
        khepera.drive(5, 5)
        with ThreadPoolExecutor() as system:
            system.submit(ENDINGS[ending]).result()
        assert robot.khepera.speeds == (0, 0) and request.signal
        assert not khepera.drive(5, 5) and robot.khepera.speeds == (0, 0)


def test_the_handler_waits_for_the_exchange_in_flight(monkeypatch):
    monkeypatch.setattr(signals, "_TIDYING_SECONDS", 0)
    robot = Listener(in_open_floor())
    with served(robot, socket=True) as port, connected(port, None, StopRequest()) as khepera:
        khepera.drive(5, 5)
        handler, send = threading.Thread(target=ENDINGS["console closed"]), khepera.link.send

        def close_the_console_after_sending(command):
            send(command)
            if command == "N":
                handler.start()
                handler.join(0.2)  # its chance to break in

        monkeypatch.setattr(khepera.link, "send", close_the_console_after_sending)
        khepera.readings()
        handler.join()
        assert robot.commands[-3:] == ["D,5,5", "N", "D,0,0"] and khepera.faults == 0


def test_the_log_is_whole_when_the_handler_returns(tmp_path, monkeypatch):
    monkeypatch.setattr(signals, "_TIDYING_SECONDS", 60)
    log, under_way = tmp_path / "log.csv", threading.Event()

    def watch(listener, _, reply):
        if len(listener.moves) > 2:
            under_way.set()
        return reply

    def close_the_console():
        under_way.wait(60)
        windows.on_console_event(2)
        return robot.khepera.speeds, len(log.read_text().splitlines())

    robot = Listener(in_open_floor(), watch)
    with served(robot, socket=True) as port, ThreadPoolExecutor() as system:
        at_the_end = system.submit(close_the_console)
        assert run_policy(EXAMPLE, EXAMPLE.robot, port, None, 60, 10, log)
    speeds, lines = at_the_end.result()
    assert speeds == (0, 0) and lines == len(log.read_text().splitlines()) > 3


def test_ctrl_c_and_other_messages_are_passed_on():
    request = StopRequest()
    with request.catching_signals():
        assert not windows.on_console_event(0) and not windows.on_console_event(1)
        windows.on_window_message(0x1C)
    assert not request.signal
