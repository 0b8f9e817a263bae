# Machine-translated from en.ftl. No person has checked it.

## Common

automatic = Automatisch
machine-translated = maschinell übersetzt
cancel = Abbrechen
close = Schließen
done = Fertig
open-folder = Ordner öffnen
working = Bitte warten…
error-title = Das hat nicht geklappt
player = Spieler { $number }
percent = { $percent } %
today = Heute
yesterday = Gestern
date-format = %d.%m.%Y
minutes = { $minutes } Min.
hours = { $hours } h { $minutes } min
kibibytes = { $size } KiB
mebibytes = { $size } MiB

## Tabs and hints

tab-library = Bibliothek
tab-saves = Spielstände
tab-trophies = Trophäen
tab-controls = Steuerung
tab-settings = Einstellungen
tab-system = System
hint-choose = Auswählen
hint-back = Zurück
hint-close = Schließen
hint-show-all = Alle zeigen
hint-reset = Wie für alle Spiele
hint-unbind = Belegung entfernen

## The library

search = Suchen
search-none = Kein Spiel gefunden
search-help = Versuche einen anderen Namen oder eine Titel-ID.
sort = Sortieren nach
sort-by = Sortierung: { $order }
sort-last_played = Zuletzt gespielt
sort-name = Name
sort-time_played = Spielzeit
games-count = { $count ->
    [one] { $count } Spiel
   *[other] { $count } Spiele
  }
never-played = Noch nicht gespielt
version = Version { $version }
demo-name = Setebos-Demo
demo-help = Eingebaut, um zu zeigen, dass Bild und Ton funktionieren.
library-empty = Die Bibliothek ist leer
library-help = Wähle „Spiele hinzufügen“ oder ziehe einen Spielordner in dieses Fenster.
library-damaged = Die Spieleliste ist nicht lesbar. Ihre Datei wurde nicht verändert.
library-afresh = Neue Liste anlegen
afresh-done = Die alte Datei liegt hier
add-games = Spiele hinzufügen
add-title = Spiele hinzufügen
add-title-help = Öffne den Ordner eines Spiels oder einen Ordner mit Spielen. Nichts wird kopiert oder verschoben.
add-folder = Diesen Ordner hinzufügen
add-done = { $count ->
    [0] Bereits in der Bibliothek
    [one] { $count } Spiel hinzugefügt
   *[other] { $count } Spiele hinzugefügt
  }
add-none = Dort wurde kein Spiel gefunden
add-none-help = Ein Spiel ist ein Ordner mit einer entschlüsselten eboot.bin.
add-some-refused = Etwas anderes dort konnte nicht hinzugefügt werden.
browse-up = Übergeordneter Ordner
browse-drives = Laufwerke
browse-path = Ordner
key-shift = Umschalt
key-alphabet = abc / абв / äéñ
key-space = Leerzeichen
key-delete = Löschen
trouble-absent = Nicht gefunden
trouble-absent-help = Schließe das Laufwerk des Spiels an. Falls du es verschoben hast, füge es erneut hinzu: Die Spielstände bleiben erhalten.
trouble-refused = Nicht startbar
trouble-param = param.json defekt
trouble-param-help = param.json defekt. Bis zur Reparatur sieht das Spiel seine früheren Spielstände nicht.
trouble-cover = Cover defekt

## A game

play = Spielen
game-settings = Einstellungen
game-saves = Spielstände
game-trophies = Trophäen
screenshots = Screenshots
remove = Entfernen
remove-title = { $name } aus der Bibliothek entfernen?
remove-help = Dateien, Spielstände und Einstellungen bleiben, wo sie sind.
game-id = Titel-ID
game-version = Version
check-title = Was das Spiel braucht
check-good = Setebos hat alle verlangten Systemfunktionen. Das garantiert nicht, dass es läuft.
check-missing = { $count ->
    [one] Setebos fehlt { $count } Systemfunktion. Das Spiel kann starten, aber daran scheitern.
   *[other] Setebos fehlen { $count } Systemfunktionen. Das Spiel kann starten, aber daran scheitern.
  }
check-wanted = Fehlt, für { $module }
check-partial = Nur teilweise umgesetzt: { $lacks }
check-counts = Module: { $modules } · Importe: { $imports } · Nur teilweise umgesetzt: { $partial }
playing = { $name } läuft
playing-help = Zum Beenden mit F8 oder der PS-Taste pausieren oder das Fenster schließen.
playing-stop = Beenden erzwingen
playing-already = Ein anderes Spiel läuft bereits
failure-title = { $name } wurde beendet
failure-encrypted = Diese Kopie ist verschlüsselt. Setebos startet nur bereits entschlüsselte Spiele.
failure-package = Das ist eine Paketdatei. Setebos braucht den entpackten Ordner des Spiels.
failure-gpu = Keine Grafikkarte war nutzbar. Aktualisiere den Treiber oder wähle in den Einstellungen eine andere.
failure-gpu-lost = Die Grafikkarte reagiert nicht mehr. Ein neuerer Treiber oder eine geringere interne Auflösung kann helfen.
failure-refused = Das Spiel kann nicht gestartet werden. Seine Dateien sind womöglich beschädigt oder unvollständig.
failure-crashed = Das Spiel ist abgestürzt, wahrscheinlich an etwas, das Setebos noch nicht richtig macht. Ein Bericht hilft uns, das zu beheben.
failure-emulator = Setebos selbst ist abgestürzt oder wurde vom System beendet, vielleicht aus Speichermangel.
failure-exited = Das Spiel hat sich mit einem Fehler beendet. Das Protokoll nennt vielleicht den Grund.
show-log = Protokoll zeigen
log-title = Protokoll des letzten Spiels
save-report = Bericht speichern
report-done = Der Bericht ist fertig
report-help = Er ist reiner Text, ohne deinen Namen und deine Ordner. Es wurde nichts gesendet.

## Saves

import = Importieren
import-title = Spielstände importieren
import-title-help = Wähle eine exportierte ZIP-Datei oder den Ordner savedata von PS5PCEM. Ersetzte Spielstände lassen sich wiederherstellen.
import-folder = Diesen Ordner importieren
import-done = { $count ->
    [one] { $count } Spielstand importiert
   *[other] { $count } Spielstände importiert
  }
export = Exportieren
export-all = Alle exportieren
export-title = Spielstände in einen Ordner exportieren
export-here = Hierher exportieren
export-done = Die Spielstände wurden exportiert
restore = Wiederherstellen
restore-more = Wiederherstellen…
restore-title = Zu einer früheren Version zurückkehren
restore-help = Das Spiel lädt dann diese Version. Die jetzige bleibt erhalten, du kannst also zurück.
restore-done = Der Spielstand wurde wiederhergestellt
restore-none = Dieser Spielstand hat keine frühere Version
kept-previous = Die vorige Version
kept-replaced = Durch Import oder Wiederherstellung ersetzt
kept-unfinished = Vom Spiel nie abgeschlossen, daher womöglich beschädigt
save-damaged = { $name } ist beschädigt
saves-empty = Noch keine Spielstände
saves-help = Sie erscheinen hier, sobald ein Spiel speichert.

## Trophies

trophies-empty = Keine Trophäen
trophies-help = Ein Spiel mit Trophäen erscheint hier, sobald du es gespielt hast.
trophies-none = Dieses Spiel hat keine Trophäenliste, die Setebos lesen kann.
trophy-locked = Nicht verdient
trophy-hidden = Versteckte Trophäe
trophy-hidden-help = Zum Aufdecken auswählen.
trophy-unnamed = Trophäe { $number }
grade-platinum = Platin
grade-gold = Gold
grade-silver = Silber
grade-bronze = Bronze

## Settings

settings-all = Einstellungen für alle Spiele
settings-for = Einstellungen für { $name }
settings-reset = Alle zurücksetzen
settings-damaged = settings.toml enthält einen Fehler, daher gelten die Vorgaben. Die Datei wurde nicht verändert.
settings-afresh = Neue Datei anlegen
setting-own = Nur dieses Spiel
section-launcher = Launcher
section-graphics = Grafik
section-window = Fenster
section-sound = Ton
section-console = Konsole
setting-launcher-language = Sprache
setting-launcher-language-help = Alle außer Englisch sind maschinell übersetzt.
setting-launcher-zoom = Größe der Oberfläche
setting-launcher-zoom-help = Soweit das Fenster Platz bietet.
setting-launcher-full_screen = Launcher im Vollbild
setting-graphics-gpu = Grafikkarte
setting-graphics-resolution = Interne Auflösung
setting-graphics-resolution-help = Niedriger ist schneller, höher ist schärfer.
setting-graphics-scaling = Skalierung
setting-graphics-scaling-help = Wie das Bild an das Fenster angepasst wird.
setting-graphics-scaling-smooth = Weich
setting-graphics-scaling-sharp = Scharf
setting-graphics-vsync = Vertikale Synchronisation
setting-graphics-vsync-help = Verhindert Tearing, bei etwas mehr Verzögerung.
setting-graphics-frame_counter = Bildzähler
setting-window-full_screen = Vollbild
setting-window-size = Größe des Spielfensters
setting-sound-enabled = Ton abspielen
setting-sound-volume = Lautstärke
setting-console-language = Sprache der Spiele
setting-console-users = Benutzer
setting-console-users-help = Jeder Spieler braucht einen und hat eigene Spielstände und Trophäen.
user-add = Benutzer hinzufügen
user-remove = Letzten Benutzer entfernen
user-remove-help = Die Spielstände bleiben erhalten.
user-name = Benutzername

## Controls

setting-controls-profile = Profil
profile-default = Standard
profile-new = Neues Profil
profile-name = Name des neuen Profils
profile-delete = Profil löschen
profile-reset = Profil zurücksetzen
profile-delete-help = Deine Änderungen an diesem Profil gehen verloren.
setting-devices = Spielen mit
setting-devices-help = Tastatur und Maus wirken als Controller, außer das Spiel erhält sie als USB-Geräte.
setting-devices-both = Controller, Tastatur und Maus
setting-devices-pad = Nur Controller
setting-devices-keyboard = Nur Tastatur und Maus
setting-devices-usb = Controller, USB-Tastatur und -Maus
setting-left_dead_zone = Totzone des linken Sticks
setting-left_dead_zone-help = Erhöhen, wenn ein Stick driftet.
setting-right_dead_zone = Totzone des rechten Sticks
setting-trigger_dead_zone = Totzone der Trigger
setting-rumble = Vibration
setting-keyboard_player = Tastatur spielt als
setting-mouse = Maus bewegt
setting-mouse-help = Klicke ins Spiel, um die Maus zu nutzen. Eine Pause gibt sie frei.
setting-mouse-off = Nichts
setting-mouse-left_stick = Linken Stick
setting-mouse-right_stick = Rechten Stick
setting-mouse_sensitivity = Mausempfindlichkeit
section-bindings = Tasten und Sticks
section-hotkeys = Kurzbefehle im Spiel
column-keys = Tastatur und Maus
column-pad = Controller
capture-key = Drücke eine Taste oder Maustaste, oder warte, um abzubrechen.
capture-pad = Drücke eine Taste oder bewege einen Stick am Controller, oder warte, um abzubrechen.
pad-test = Controller testen
pad-test-help = Das sieht ein Spiel. Kreis halten, um zurückzugehen.
pad-try = Vibration und Licht
pad-none = Kein Controller. Du kannst jederzeit einen anschließen.
pad-no-user = Braucht einen Benutzer (Einstellungen).
pad-wired = Kabel
pad-wireless = Kabellos
control-cross = Kreuz
control-circle = Kreis
control-square = Quadrat
control-triangle = Dreieck
control-up = Oben
control-down = Unten
control-left = Links
control-right = Rechts
control-l1 = L1
control-r1 = R1
control-l2 = L2
control-r2 = R2
control-l3 = L3
control-r3 = R3
control-options = Options
control-create = Create
control-touch_pad = Touchpad
control-left_stick_up = Linker Stick nach oben
control-left_stick_down = Linker Stick nach unten
control-left_stick_left = Linker Stick nach links
control-left_stick_right = Linker Stick nach rechts
control-right_stick_up = Rechter Stick nach oben
control-right_stick_down = Rechter Stick nach unten
control-right_stick_left = Rechter Stick nach links
control-right_stick_right = Rechter Stick nach rechts
control-paddle1 = Zusatztaste 1
control-paddle2 = Zusatztaste 2
control-paddle3 = Zusatztaste 3
control-paddle4 = Zusatztaste 4
control-ps = PS-Taste
control-mute = Stummtaste
control-pause = Pausenmenü
control-capture = Bild für einen Fehlerbericht aufzeichnen
control-frame_counter = Bildzähler
control-full_screen = Vollbild
control-screenshot = Screenshot
mouse-left = Linksklick
mouse-right = Rechtsklick
mouse-middle = Mittelklick
mouse-back = Maus 4
mouse-forward = Maus 5
mouse-wheel_up = Mausrad hoch
mouse-wheel_down = Mausrad runter

## The system

welcome = Willkommen bei Setebos
welcome-help = Setebos startet entschlüsselte PlayStation-5-Spiele, die dir gehören. Die eingebaute Demo zeigt, ob dieser Computer bereit ist.
play-demo = Demo starten
to-library = Zur Bibliothek
check-again = Erneut prüfen
data-folder = Datenordner
quit = Beenden
doctor-working = Dieser Computer wird geprüft…
doctor-good = Dieser Computer ist bereit
doctor-warning = Dieser Computer kann Spiele starten, mit Einschränkungen
doctor-failed = Dieser Computer kann noch keine Spiele starten
doctor-processor = Prozessor
doctor-processor-failed = Der Prozessor ist ungeeignet
doctor-memory = Arbeitsspeicher
doctor-memory-warning = Großen Spielen kann der Speicher ausgehen
doctor-memory-failed = Das System begrenzt den Speicher zu stark
doctor-compute = Grafikkarte
doctor-compute-warning = Keine Grafikkarte: Spiele laufen sehr langsam
doctor-compute-failed = Grafiktreiber installieren oder aktualisieren
doctor-graphics = Testbild
doctor-graphics-failed = Das Testbild ließ sich nicht zeichnen
doctor-display = Desktop
doctor-sound = Ton
doctor-sound-warning = Kein Audiogerät: Spiele bleiben stumm
doctor-pads = Controller
doctor-codecs = Filme und Musik
doctor-codecs-warning = Für Filme und Musik FFmpeg installieren
doctor-fonts = Schriften
doctor-fonts-warning = Manche asiatische Namen werden nicht angezeigt

## In the game

menu-paused = Pausiert
menu-resume = Fortsetzen
menu-quit = Spiel beenden
notice-mouse = { $key } pausiert und gibt die Maus frei
notice-screenshot = Screenshot gespeichert
notice-capture = Bild im Ordner captures gespeichert
notice-failed = Nicht gespeichert: { $cause }
