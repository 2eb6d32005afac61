"""A last chance to act when Windows closes the console, logs the user off or shuts down.

Windows reports these on another thread, and ends the process once the handler returns, or after
5 s. A Python signal handler only runs later, on the main thread, and so comes too late. See
https://learn.microsoft.com/windows/console/handlerroutine and .../setconsolectrlhandler.
"""

from __future__ import annotations

import sys
import threading
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, Callable, Iterator

_ENDING_EVENTS = (2, 5, 6)  # CTRL_CLOSE_EVENT, CTRL_LOGOFF_EVENT, CTRL_SHUTDOWN_EVENT
_ENDING_MESSAGES = (0x10, 0x11, 0x16)  # WM_CLOSE, WM_QUERYENDSESSION, WM_ENDSESSION
_actions: list[Callable[[], None]] = []


@contextmanager
def before_the_process_is_ended(action: Callable[[], None]) -> Iterator[None]:
    """Have Windows run `action` before it ends the process within the block.

    Other systems send signals instead.
    """
    _install_handlers()
    _actions.append(action)
    try:
        yield
    finally:
        _actions.remove(action)


def on_console_event(event: int) -> bool:
    """Run the actions if the event ends the process.

    False passes every event on, so Ctrl-C still becomes a signal.
    """
    if event in _ENDING_EVENTS:
        _run_actions()
    return False


def on_window_message(message: int) -> None:
    if message in _ENDING_MESSAGES:
        _run_actions()


def _run_actions() -> None:
    for action in _actions[::-1]:
        action()


@lru_cache(maxsize=None)
def _install_handlers() -> Any:
    """Install the handlers once. The cache keeps the callback from being collected."""
    if sys.platform == "win32":
        import ctypes
        from ctypes.wintypes import BOOL, DWORD

        handler = ctypes.WINFUNCTYPE(BOOL, DWORD)(on_console_event)
        if not ctypes.WinDLL("kernel32", use_last_error=True).SetConsoleCtrlHandler(handler, True):
            raise ctypes.WinError(ctypes.get_last_error())
        threading.Thread(target=_serve_hidden_window, daemon=True).start()
        return handler
    return None


def _serve_hidden_window() -> None:
    """Listen for log-off and shutdown, which a process with user32.dll hears only by a window."""
    if sys.platform == "win32":
        import ctypes
        from ctypes.wintypes import DWORD, HANDLE, HWND, INT, LPARAM, LPCWSTR, MSG, UINT, WPARAM

        user32 = ctypes.WinDLL("user32", use_last_error=True)
        procedure_type = ctypes.WINFUNCTYPE(LPARAM, HWND, UINT, WPARAM, LPARAM)
        by_default = procedure_type(("DefWindowProcW", user32))

        def handle(window: int, message: int, first: int, second: int) -> Any:
            on_window_message(message)
            return by_default(window, message, first, second)

        create = user32.CreateWindowExW
        create.argtypes = [DWORD, LPCWSTR, LPCWSTR, DWORD, *[INT] * 4, *[HANDLE] * 4]
        create.restype = HWND
        window = create(0, "STATIC", "Khepera", 0, 0, 0, 0, 0, None, None, None, None)
        if not window:
            raise ctypes.WinError(ctypes.get_last_error())
        # 32-bit Windows has only the older name.
        replace = getattr(user32, "SetWindowLongPtrW", None) or user32.SetWindowLongW
        replace.argtypes = [HWND, INT, procedure_type]
        procedure = procedure_type(handle)
        replace(window, -4, procedure)  # GWLP_WNDPROC
        queued = MSG()
        while user32.GetMessageW(ctypes.byref(queued), None, 0, 0) > 0:
            user32.DispatchMessageW(ctypes.byref(queued))
