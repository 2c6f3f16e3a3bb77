"""Registers the native messaging host with Chrome, Chromium, Edge and Brave."""

import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from codegraph.base.files import replace_atomically
from codegraph.base.processes import SAFE_PYTHON_FLAGS

HOST_NAME = "codegraph.browser"
# The browser derives this from the public key in the extension's manifest.
EXTENSION_ID = "mahknbjicnnmmkajaddjgjgcioegcmha"
_LINUX_BROWSERS = ("google-chrome", "chromium", "microsoft-edge", "BraveSoftware/Brave-Browser")
_LINUX_CHANNELS = ("", "-beta", "-unstable", "-dev", "-Beta", "-Nightly")
_MACOS_BROWSERS = ("Google/Chrome", "Chromium", "Microsoft Edge", "BraveSoftware/Brave-Browser")
_MACOS_CHANNELS = ("", " Beta", " Dev", " Canary", "-Beta", "-Nightly")
# Brave reads Chrome's key.
_WINDOWS_KEYS = [
    rf"Software\{browser}\NativeMessagingHosts\{HOST_NAME}"
    for browser in (r"Google\Chrome", "Chromium", r"Microsoft\Edge")
]
# A browser that was started from the desktop lacks these, and a fetch may need them.
_KEPT_VARIABLES = (
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "XDG_CONFIG_HOME", "GIT_CONFIG_GLOBAL", "GH_CONFIG_DIR"),
    *("HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"),
)


def launcher_path(folder: Path) -> Path:
    return folder / ("host.bat" if sys.platform == "win32" else "host")


def manifest_paths(folder: Path) -> list[Path]:
    """Return where the host's manifest belongs, for each browser that this user has run."""
    if sys.platform == "win32":
        return [folder / f"{HOST_NAME}.json"]
    if sys.platform == "darwin":
        base = Path.home() / "Library/Application Support"
        names = [name + channel for name in _MACOS_BROWSERS for channel in _MACOS_CHANNELS]
    else:
        base = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
        names = [name + channel for name in _LINUX_BROWSERS for channel in _LINUX_CHANNELS]
    used = {name for name in names if (base / name).is_dir()}
    if sys.platform == "darwin" and any("Brave" in name for name in used):
        used.add("Google/Chrome")  # On macOS, Brave looks in Chrome's folder.
    return [base / name / "NativeMessagingHosts" / f"{HOST_NAME}.json" for name in sorted(used)]


def host_manifest(folder: Path) -> bytes:
    manifest = {
        "name": HOST_NAME,
        "description": "Fetches the issues and pull requests that you read",
        "path": str(launcher_path(folder)),
        "type": "stdio",
        "allowed_origins": [f"chrome-extension://{EXTENSION_ID}/"],
    }
    return json.dumps(manifest, indent=2).encode()


def _launcher_script(folder: Path) -> str:
    """Return the script that starts the host, since a manifest cannot give arguments."""
    command = [sys.executable, *SAFE_PYTHON_FLAGS, "-Xutf8", "-m", "codegraph.browser.host"]
    command.append(str(folder))
    if sys.platform == "win32":
        quoted = " ".join(f'"{word}"' for word in command).replace("%", "%%")
        return f"@echo off\r\nchcp 65001 >nul\r\n{quoted}\r\n"
    # The shell's PATH leads to git, gh and the credential helpers.
    path = os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))
    lines = ["#!/bin/sh", f'export PATH="$PATH":{shlex.quote(path)}']
    for name in _KEPT_VARIABLES:
        value = os.environ.get(name, "")
        has_password = name.lower() == "https_proxy" and "@" in value
        if value and not has_password:
            lines.append(f"export {name}={shlex.quote(value)}")
    return "\n".join([*lines, f"exec {shlex.join(command)}", ""])


def register(folder: Path) -> None:
    """Write the launcher, and a manifest for each browser."""
    replace_atomically(launcher_path(folder), os.fsencode(_launcher_script(folder)), 0o700)
    for path in manifest_paths(folder):
        path.parent.mkdir(parents=True, exist_ok=True)
        replace_atomically(path, host_manifest(folder))
        if sys.platform == "win32":
            import winreg

            for key in _WINDOWS_KEYS:
                winreg.SetValue(winreg.HKEY_CURRENT_USER, key, winreg.REG_SZ, str(path))


def unregister(folder: Path) -> None:
    for path in manifest_paths(folder):
        with suppress(FileNotFoundError):
            path.unlink()
    if sys.platform == "win32":
        import winreg

        for key in _WINDOWS_KEYS:
            with suppress(FileNotFoundError):
                winreg.DeleteKey(winreg.HKEY_CURRENT_USER, key)
