; The Windows installer. installers/windows.py defines Version, Bundle and Icon.
; willvizw.exe is the window, with no console. willviz.exe is the command line.

[Setup]
AppId=willviz
AppName=willviz
AppVersion={#Version}
VersionInfoVersion={#Version}
PrivilegesRequired=lowest
DefaultDirName={autopf}\willviz
DisableProgramGroupPage=yes
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0
ChangesAssociations=yes
ChangesEnvironment=yes
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\willvizw.exe
Compression=lzma2/fast
WizardStyle=modern

[InstallDelete]
; An older version's libraries and model.
Type: filesandordirs; Name: "{app}\_internal"; Check: FileExists(ExpandConstant('{app}\willvizw.exe'))

[Files]
Source: "{#Bundle}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\willviz"; Filename: "{app}\willvizw.exe"

[Registry]
Root: HKCU; Subkey: "Software\Classes\.willviz"; ValueType: string; ValueData: "willviz.chat"; Flags: uninsdeletekey
Root: HKCU; Subkey: "Software\Classes\willviz.chat"; ValueType: string; ValueData: "willviz chat"; Flags: uninsdeletekey
Root: HKCU; Subkey: "Software\Classes\willviz.chat\DefaultIcon"; ValueType: string; ValueData: "{app}\willvizw.exe,0"
Root: HKCU; Subkey: "Software\Classes\willviz.chat\shell\open\command"; ValueType: string; ValueData: """{app}\willvizw.exe"" open ""%1"""

[Run]
Filename: "{app}\willvizw.exe"; Description: "Open willviz"; Flags: postinstall nowait skipifsilent

[Code]
// Puts the folder on the user's PATH, or takes it off, and leaves the other entries as they are.
procedure SetOnPath(Wanted: Boolean);
var
  Path, Entry: String;
  At: Integer;
begin
  if not RegQueryStringValue(HKCU, 'Environment', 'Path', Path) then
    Path := '';
  Entry := ExpandConstant('{app}');
  Path := ';' + Path + ';';
  At := Pos(Uppercase(';' + Entry + ';'), Uppercase(Path));
  if Wanted = (At > 0) then
    Exit;
  if not Wanted then
    Delete(Path, At, Length(Entry) + 1)
  else if Path = ';;' then
    Path := ';' + Entry + ';'
  else
    Path := Path + Entry + ';';
  RegWriteExpandStringValue(HKCU, 'Environment', 'Path', Copy(Path, 2, Length(Path) - 2));
end;

procedure CurStepChanged(Step: TSetupStep);
begin
  if Step = ssPostInstall then
    SetOnPath(True);
end;

procedure CurUninstallStepChanged(Step: TUninstallStep);
begin
  if Step = usPostUninstall then
    SetOnPath(False);
end;
