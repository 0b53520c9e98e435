"""Windows' counterpart of the mode 700: an access list that a folder's contents inherit."""

import ctypes
import sys
from contextlib import ExitStack
from ctypes import byref, c_void_p, c_wchar_p
from pathlib import Path

_THIS_PROCESS, _TOKEN_QUERY, _TOKEN_USER = c_void_p(-1), 8, 1
_FILE_OBJECT, _REVISION = 1, 1
_ACCESS_LIST, _NOT_INHERITED = 0x4, 0x80000000

if sys.platform == "win32":
    _security = ctypes.WinDLL("advapi32", use_last_error=True)
    _kernel = ctypes.WinDLL("kernel32", use_last_error=True)

    def _require(succeeded: int) -> None:
        if not succeeded:
            raise ctypes.WinError(ctypes.get_last_error())

    def _user() -> str:
        """The security identifier of whoever runs this process."""
        token, name = c_void_p(), c_wchar_p()
        user, size = (c_void_p * 64)(), ctypes.c_ulong()  # it begins with the identifier's address
        with ExitStack() as freeing:
            _require(_security.OpenProcessToken(_THIS_PROCESS, _TOKEN_QUERY, byref(token)))
            freeing.callback(_kernel.CloseHandle, token)
            room = ctypes.sizeof(user)
            _require(_security.GetTokenInformation(token, _TOKEN_USER, user, room, byref(size)))
            _require(_security.ConvertSidToStringSidW(c_void_p(user[0]), byref(name)))
            freeing.callback(_kernel.LocalFree, name)
            return str(name.value)

    def grant_only_the_user(folder: Path) -> None:
        """The system keeps its access too, as backups and virus scanners need it."""
        wanted = f"D:P(A;OICI;FA;;;{_user()})(A;OICI;FA;;;SY)"
        descriptor, access, unused = c_void_p(), c_void_p(), ctypes.c_int()
        parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
        _require(parse(wanted, _REVISION, byref(descriptor), None))
        try:
            _require(
                _security.GetSecurityDescriptorDacl(
                    descriptor, byref(unused), byref(access), byref(unused)
                )
            )
            what = ctypes.c_ulong(_ACCESS_LIST | _NOT_INHERITED)
            change = _security.SetNamedSecurityInfoW
            if error := change(str(folder), _FILE_OBJECT, what, None, None, access, None):
                raise ctypes.WinError(error)
        finally:
            _kernel.LocalFree(descriptor)
