; Installs for one account, so it needs no administrator. scripts/package defines VERSION, FILES, ICON, OUTPUT, SIGN,
; and REMOVALS, a script that deletes each installed file by name: whatever else is in the folder is the user's.
Target amd64-unicode
!include MUI2.nsh

!define KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\Setebos"
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_FINISHPAGE_RUN "$INSTDIR\setebos.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "Setebos will be removed. Your games, saves and settings will be kept."

Name Setebos
OutFile "${OUTPUT}"
BrandingText "Setebos ${VERSION}"
InstallDir "$LOCALAPPDATA\Programs\Setebos"
InstallDirRegKey HKCU "${KEY}" InstallLocation
RequestExecutionLevel user
ManifestDPIAware true
AllowSkipFiles off
SetCompressor /SOLID lzma
!finalize '"${SIGN}" "%1"' = 0
!uninstfinalize '"${SIGN}" "%1"' = 0

!insertmacro MUI_PAGE_DIRECTORY
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

Section
  SetOutPath $INSTDIR
  File /r "${FILES}/*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut "$SMPROGRAMS\Setebos.lnk" "$INSTDIR\setebos.exe" "" "$INSTDIR\setebos.ico"
  WriteRegStr HKCU "${KEY}" DisplayName Setebos
  WriteRegStr HKCU "${KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${KEY}" DisplayIcon "$INSTDIR\setebos.ico"
  WriteRegStr HKCU "${KEY}" InstallLocation $INSTDIR
  WriteRegStr HKCU "${KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${KEY}" NoModify 1
  WriteRegDWORD HKCU "${KEY}" NoRepair 1
SectionEnd

Section Uninstall
  Delete "$INSTDIR\setebos.exe"
  ${If} ${FileExists} "$INSTDIR\setebos.exe"
    MessageBox MB_ICONSTOP "Close Setebos, and try again." /SD IDOK
    Abort
  ${EndIf}
  !include "${REMOVALS}"
  Delete "$INSTDIR\uninstall.exe"
  RMDir $INSTDIR
  Delete "$SMPROGRAMS\Setebos.lnk"
  DeleteRegKey HKCU "${KEY}"
SectionEnd
