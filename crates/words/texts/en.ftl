# The original texts.

## Common

automatic = Automatic
machine-translated = machine-translated
cancel = Cancel
close = Close
done = Done
open-folder = Open folder
working = Working…
error-title = That did not work
player = Player { $number }
percent = { $percent }%
today = Today
yesterday = Yesterday
date-format = %-d %b %Y
minutes = { $minutes } min
hours = { $hours } h { $minutes } min
kibibytes = { $size } KiB
mebibytes = { $size } MiB

## Tabs and hints

tab-library = Library
tab-saves = Saves
tab-trophies = Trophies
tab-controls = Controls
tab-settings = Settings
tab-system = System
hint-choose = Select
hint-back = Back
hint-close = Close
hint-show-all = Show all
hint-reset = As for all games
hint-unbind = Unbind

## The library

search = Search
search-none = No game matches
search-help = Try another name, or a title ID.
sort = Sort by
sort-by = Sort: { $order }
sort-last_played = Last played
sort-name = Name
sort-time_played = Time played
games-count = { $count ->
    [one] { $count } game
   *[other] { $count } games
  }
never-played = Not played yet
version = Version { $version }
demo-name = Setebos demo
demo-help = Built in, to show that pictures and sound work.
library-empty = The library is empty
library-help = Choose “Add games”, or drop a game’s folder on this window.
library-damaged = The list of games cannot be read. Its file has not been changed.
library-afresh = Start a new list
afresh-done = The old file is kept here
add-games = Add games
add-title = Add games
add-title-help = Open a game’s folder, or a folder of games. Nothing is copied or moved.
add-folder = Add this folder
add-done = { $count ->
    [0] Already in the library
    [one] Added { $count } game
   *[other] Added { $count } games
  }
add-none = No game was found there
add-none-help = A game is a folder that holds a decrypted eboot.bin.
add-some-refused = Something else there could not be added.
browse-up = Parent folder
browse-drives = Drives
browse-path = Folder
key-shift = Shift
key-alphabet = abc / абв / äéñ
key-space = Space
key-delete = Delete
trouble-absent = Not found
trouble-absent-help = Plug in the game’s drive. If you moved the game, add it again: its saves are safe.
trouble-refused = Cannot start
trouble-param = Damaged param.json
trouble-param-help = Damaged param.json. Until it is mended, the game does not see the saves that it made before.
trouble-cover = Damaged cover

## A game

play = Play
game-settings = Settings
game-saves = Saves
game-trophies = Trophies
screenshots = Screenshots
remove = Remove
remove-title = Remove { $name } from the library?
remove-help = Its files, saves and settings stay where they are.
game-id = Title ID
game-version = Version
check-title = What the game needs
check-good = Setebos has every system function that it asks for. That is no promise that it plays.
check-missing = { $count ->
    [one] Setebos lacks { $count } system function. The game can start, but may fail when it uses it.
   *[other] Setebos lacks { $count } system functions. The game can start, but may fail when it uses one.
  }
check-wanted = Missing, for { $module }
check-partial = Only partly done: { $lacks }
check-counts = Modules: { $modules } · Imports: { $imports } · Only partly done: { $partial }
playing = { $name } is running
playing-help = To quit, pause it with F8 or the PS button, or close its window.
playing-stop = Force it to stop
playing-already = Another game is running
failure-title = { $name } has stopped
failure-encrypted = This copy is encrypted. Setebos runs only games that are already decrypted.
failure-package = This is a package file. Setebos needs the game’s unpacked folder.
failure-gpu = No graphics card could be used. Update its driver, or choose another in Settings.
failure-gpu-lost = The graphics card stopped responding. A newer driver or a lower internal resolution may help.
failure-refused = The game cannot be started. Its files may be damaged or incomplete.
failure-crashed = The game crashed, most likely on something that Setebos does not do right yet. A report helps us to mend that.
failure-emulator = Setebos itself crashed, or the system ended it, perhaps for lack of memory.
failure-exited = The game closed itself with an error. Its log may say why.
show-log = Show the log
log-title = The last game’s log
save-report = Save a report
report-done = The report is ready
report-help = It is plain text, without your name or your folders. Nothing has been sent anywhere.

## Saves

import = Import
import-title = Import saves
import-title-help = Choose an exported ZIP file, or PS5PCEM’s savedata folder. A save that is replaced can be restored.
import-folder = Import this folder
import-done = { $count ->
    [one] Imported { $count } save
   *[other] Imported { $count } saves
  }
export = Export
export-all = Export all
export-title = Export saves to a folder
export-here = Export here
export-done = The saves are exported
restore = Restore
restore-more = Restore…
restore-title = Go back to an earlier version
restore-help = The game will load this version. The present one is kept, so you can change your mind.
restore-done = The save is restored
restore-none = This save has no earlier version
kept-previous = The version before the present one
kept-replaced = Replaced by an import or a restore
kept-unfinished = The game never finished it, so it may be damaged
save-damaged = { $name } is damaged
saves-empty = No saves yet
saves-help = They appear here when a game saves.

## Trophies

trophies-empty = No trophies
trophies-help = A game that has trophies appears here once you have played it.
trophies-none = This game has no list of trophies that Setebos can read.
trophy-locked = Not earned
trophy-hidden = Hidden trophy
trophy-hidden-help = Select it to reveal it.
trophy-unnamed = Trophy { $number }
grade-platinum = Platinum
grade-gold = Gold
grade-silver = Silver
grade-bronze = Bronze

## Settings

settings-all = Settings for all games
settings-for = Settings for { $name }
settings-reset = Reset all
settings-damaged = settings.toml has a mistake, so the defaults are in use. The file has not been changed.
settings-afresh = Start a new file
setting-own = This game only
section-launcher = Launcher
section-graphics = Graphics
section-window = Window
section-sound = Sound
section-console = Console
setting-launcher-language = Language
setting-launcher-language-help = All but English are machine-translated.
setting-launcher-zoom = Size of the interface
setting-launcher-zoom-help = As far as the window has room.
setting-launcher-full_screen = Launcher in full screen
setting-graphics-gpu = Graphics card
setting-graphics-resolution = Internal resolution
setting-graphics-resolution-help = Lower is faster. Higher is sharper.
setting-graphics-scaling = Scaling
setting-graphics-scaling-help = How the picture is stretched to the window.
setting-graphics-scaling-smooth = Smooth
setting-graphics-scaling-sharp = Sharp
setting-graphics-vsync = Vertical sync
setting-graphics-vsync-help = Prevents tearing, for a little more delay.
setting-graphics-frame_counter = Frame counter
setting-window-full_screen = Full screen
setting-window-size = Size of the game’s window
setting-sound-enabled = Play sound
setting-sound-volume = Volume
setting-console-language = Language of games
setting-console-users = Users
setting-console-users-help = Each player needs one, and has their own saves and trophies.
user-add = Add a user
user-remove = Remove the last user
user-remove-help = Their saves are kept.
user-name = User’s name

## Controls

setting-controls-profile = Profile
profile-default = Default
profile-new = New profile
profile-name = Name of the new profile
profile-delete = Delete profile
profile-reset = Reset profile
profile-delete-help = Your changes to this profile will be lost.
setting-devices = Play with
setting-devices-help = The keyboard and mouse act as a pad, unless you give them to the game as USB devices.
setting-devices-both = Pad, keyboard and mouse
setting-devices-pad = Pad only
setting-devices-keyboard = Keyboard and mouse only
setting-devices-usb = Pad, USB keyboard and mouse
setting-left_dead_zone = Left stick’s dead zone
setting-left_dead_zone-help = Raise it if a stick drifts.
setting-right_dead_zone = Right stick’s dead zone
setting-trigger_dead_zone = Triggers’ dead zone
setting-rumble = Rumble
setting-keyboard_player = Keyboard plays as
setting-mouse = Mouse moves
setting-mouse-help = Click in the game to use the mouse. Pausing frees it.
setting-mouse-off = Nothing
setting-mouse-left_stick = Left stick
setting-mouse-right_stick = Right stick
setting-mouse_sensitivity = Mouse sensitivity
section-bindings = Buttons and sticks
section-hotkeys = Hotkeys in the game
column-keys = Keyboard and mouse
column-pad = Pad
capture-key = Press a key or a mouse button, or wait to cancel.
capture-pad = Press a button or push a stick on a pad, or wait to cancel.
pad-test = Test pads
pad-test-help = This is what a game sees. Hold Circle to go back.
pad-try = Rumble and light
pad-none = No pad. Connect one at any time.
pad-no-user = Add a user in Settings to play.
pad-wired = Cable
pad-wireless = Wireless
control-cross = Cross
control-circle = Circle
control-square = Square
control-triangle = Triangle
control-up = Up
control-down = Down
control-left = Left
control-right = Right
control-l1 = L1
control-r1 = R1
control-l2 = L2
control-r2 = R2
control-l3 = L3
control-r3 = R3
control-options = Options
control-create = Create
control-touch_pad = Touch pad
control-left_stick_up = Left stick up
control-left_stick_down = Left stick down
control-left_stick_left = Left stick left
control-left_stick_right = Left stick right
control-right_stick_up = Right stick up
control-right_stick_down = Right stick down
control-right_stick_left = Right stick left
control-right_stick_right = Right stick right
control-paddle1 = Extra button 1
control-paddle2 = Extra button 2
control-paddle3 = Extra button 3
control-paddle4 = Extra button 4
control-ps = PS button
control-mute = Mute button
control-pause = Pause menu
control-capture = Capture a frame for a bug report
control-frame_counter = Frame counter
control-full_screen = Full screen
control-screenshot = Screenshot
mouse-left = Left click
mouse-right = Right click
mouse-middle = Middle click
mouse-back = Mouse 4
mouse-forward = Mouse 5
mouse-wheel_up = Wheel up
mouse-wheel_down = Wheel down

## The system

welcome = Welcome to Setebos
welcome-help = Setebos runs decrypted PlayStation 5 games that you own. The built-in demo shows whether this computer is ready.
play-demo = Play the demo
to-library = Go to the library
check-again = Check again
data-folder = Data folder
quit = Quit
doctor-working = Checking this computer…
doctor-good = This computer is ready
doctor-warning = This computer can run games, with some limits
doctor-failed = This computer cannot run games yet
doctor-processor = Processor
doctor-processor-failed = The processor cannot run games
doctor-memory = Memory
doctor-memory-warning = Large games may run out of memory
doctor-memory-failed = The system limits memory too much
doctor-compute = Graphics card
doctor-compute-warning = No graphics card: games will be very slow
doctor-compute-failed = Install or update the graphics driver
doctor-graphics = Test picture
doctor-graphics-failed = The test picture could not be drawn
doctor-display = Desktop
doctor-sound = Sound
doctor-sound-warning = No sound device: games will be silent
doctor-pads = Pads
doctor-codecs = Movies and music
doctor-codecs-warning = Install FFmpeg for movies and music
doctor-fonts = Fonts
doctor-fonts-warning = Some Asian names will not display

## In the game

menu-paused = Paused
menu-resume = Resume
menu-quit = Quit the game
notice-mouse = Press { $key } to pause and free the mouse
notice-screenshot = Screenshot saved
notice-capture = Frame saved in the captures folder
notice-failed = Not saved: { $cause }
