# Machine-translated from en.ftl. No person has checked it.

## Common

automatic = Automatique
machine-translated = traduction automatique
cancel = Annuler
close = Fermer
done = Terminé
open-folder = Ouvrir le dossier
working = Veuillez patienter…
error-title = L’opération a échoué
player = Joueur { $number }
percent = { $percent } %
today = Aujourd’hui
yesterday = Hier
date-format = %d/%m/%Y
minutes = { $minutes } min
hours = { $hours } h { $minutes } min
kibibytes = { $size } Kio
mebibytes = { $size } Mio

## Tabs and hints

tab-library = Bibliothèque
tab-saves = Sauvegardes
tab-trophies = Trophées
tab-controls = Commandes
tab-settings = Paramètres
tab-system = Système
hint-choose = Sélectionner
hint-back = Retour
hint-close = Fermer
hint-show-all = Tout afficher
hint-reset = Comme pour tous les jeux
hint-unbind = Effacer

## The library

search = Rechercher
search-none = Aucun jeu ne correspond
search-help = Essayez un autre nom ou un identifiant de jeu.
sort = Trier par
sort-by = Tri : { $order }
sort-last_played = Dernière partie
sort-name = Nom
sort-time_played = Temps de jeu
games-count = { $count ->
    [one] { $count } jeu
   *[other] { $count } jeux
  }
never-played = Jamais lancé
version = Version { $version }
demo-name = Démo de Setebos
demo-help = Intégrée, pour vérifier que l’image et le son fonctionnent.
library-empty = La bibliothèque est vide
library-help = Choisissez « Ajouter des jeux » ou déposez le dossier d’un jeu dans cette fenêtre.
library-damaged = La liste des jeux est illisible. Son fichier n’a pas été modifié.
library-afresh = Créer une nouvelle liste
afresh-done = L’ancien fichier est conservé ici
add-games = Ajouter des jeux
add-title = Ajouter des jeux
add-title-help = Ouvrez le dossier d’un jeu ou un dossier de jeux. Rien n’est copié ni déplacé.
add-folder = Ajouter ce dossier
add-done = { $count ->
    [0] Déjà dans la bibliothèque
    [one] { $count } jeu ajouté
   *[other] { $count } jeux ajoutés
  }
add-none = Aucun jeu n’a été trouvé
add-none-help = Un jeu est un dossier qui contient un fichier eboot.bin déchiffré.
add-some-refused = D’autres éléments n’ont pas pu être ajoutés.
browse-up = Dossier parent
browse-drives = Disques
browse-path = Dossier
key-shift = Maj
key-alphabet = abc / абв / äéñ
key-space = Espace
key-delete = Effacer
trouble-absent = Introuvable
trouble-absent-help = Branchez le disque du jeu. Si vous l’avez déplacé, ajoutez-le de nouveau : ses sauvegardes sont intactes.
trouble-refused = Ne démarre pas
trouble-param = param.json abîmé
trouble-param-help = param.json abîmé. Tant qu’il n’est pas réparé, le jeu ne voit pas ses anciennes sauvegardes.
trouble-cover = Jaquette abîmée

## A game

play = Jouer
game-settings = Paramètres
game-saves = Sauvegardes
game-trophies = Trophées
screenshots = Captures
remove = Retirer
remove-title = Retirer { $name } de la bibliothèque ?
remove-help = Ses fichiers, ses sauvegardes et ses paramètres restent en place.
game-id = Identifiant
game-version = Version
check-title = Ce dont le jeu a besoin
check-good = Setebos a toutes les fonctions système demandées. Cela ne garantit pas qu’il fonctionne.
check-missing = { $count ->
    [one] Il manque { $count } fonction système. Le jeu peut démarrer, mais risque d’échouer en l’utilisant.
   *[other] Il manque { $count } fonctions système. Le jeu peut démarrer, mais risque d’échouer en les utilisant.
  }
check-wanted = Manquante, pour { $module }
check-partial = Incomplète : { $lacks }
check-counts = Modules : { $modules } · Importations : { $imports } · Incomplètes : { $partial }
playing = { $name } est en cours
playing-help = Pour quitter, mettez en pause avec F8 ou la touche PS, ou fermez sa fenêtre.
playing-stop = Forcer l’arrêt
playing-already = Un autre jeu est en cours
failure-title = { $name } s’est arrêté
failure-encrypted = Cette copie est chiffrée. Setebos ne lance que des jeux déjà déchiffrés.
failure-package = Ceci est un paquet. Setebos a besoin du dossier extrait du jeu.
failure-gpu = Aucune carte graphique n’est utilisable. Mettez son pilote à jour ou choisissez-en une autre dans les paramètres.
failure-gpu-lost = La carte graphique ne répond plus. Un pilote plus récent ou une résolution interne plus basse peut aider.
failure-refused = Le jeu ne peut pas démarrer. Ses fichiers sont peut-être abîmés ou incomplets.
failure-crashed = Le jeu a planté, sans doute à cause d’une lacune de Setebos. Un rapport nous aide à la corriger.
failure-emulator = Setebos a planté, ou le système l’a arrêté, peut-être faute de mémoire.
failure-exited = Le jeu s’est fermé sur une erreur. Son journal en donne peut-être la raison.
show-log = Voir le journal
log-title = Journal du dernier jeu
save-report = Créer un rapport
report-done = Le rapport est prêt
report-help = C’est un simple texte, sans votre nom ni vos dossiers. Rien n’a été envoyé.

## Saves

import = Importer
import-title = Importer des sauvegardes
import-title-help = Choisissez un fichier ZIP exporté ou le dossier savedata de PS5PCEM. Une sauvegarde remplacée peut être restaurée.
import-folder = Importer ce dossier
import-done = { $count ->
    [one] { $count } sauvegarde importée
   *[other] { $count } sauvegardes importées
  }
export = Exporter
export-all = Tout exporter
export-title = Exporter les sauvegardes vers un dossier
export-here = Exporter ici
export-done = Les sauvegardes sont exportées
restore = Restaurer
restore-more = Restaurer…
restore-title = Revenir à une version antérieure
restore-help = Le jeu chargera cette version. L’actuelle est conservée : vous pourrez y revenir.
restore-done = La sauvegarde est restaurée
restore-none = Cette sauvegarde n’a pas de version antérieure
kept-previous = La version précédente
kept-replaced = Remplacée par une importation ou une restauration
kept-unfinished = Jamais terminée par le jeu, donc peut-être abîmée
save-damaged = { $name } est abîmée
saves-empty = Aucune sauvegarde
saves-help = Elles apparaissent ici dès qu’un jeu sauvegarde.

## Trophies

trophies-empty = Aucun trophée
trophies-help = Un jeu à trophées apparaît ici une fois que vous y avez joué.
trophies-none = Ce jeu n’a pas de liste de trophées lisible par Setebos.
trophy-locked = Non obtenu
trophy-hidden = Trophée masqué
trophy-hidden-help = Sélectionnez-le pour le révéler.
trophy-unnamed = Trophée { $number }
grade-platinum = Platine
grade-gold = Or
grade-silver = Argent
grade-bronze = Bronze

## Settings

settings-all = Paramètres de tous les jeux
settings-for = Paramètres de { $name }
settings-reset = Tout réinitialiser
settings-damaged = settings.toml contient une erreur : les valeurs par défaut s’appliquent. Le fichier est intact.
settings-afresh = Créer un nouveau fichier
setting-own = Ce jeu seulement
section-launcher = Lanceur
section-graphics = Graphismes
section-window = Fenêtre
section-sound = Son
section-console = Console
setting-launcher-language = Langue
setting-launcher-language-help = Sauf l’anglais, toutes sont traduites automatiquement.
setting-launcher-zoom = Taille de l’interface
setting-launcher-zoom-help = Dans la limite de la fenêtre.
setting-launcher-full_screen = Lanceur en plein écran
setting-graphics-gpu = Carte graphique
setting-graphics-resolution = Résolution interne
setting-graphics-resolution-help = Plus basse : plus rapide. Plus haute : plus nette.
setting-graphics-scaling = Mise à l’échelle
setting-graphics-scaling-help = Façon dont l’image est étirée dans la fenêtre.
setting-graphics-scaling-smooth = Lisse
setting-graphics-scaling-sharp = Nette
setting-graphics-vsync = Synchronisation verticale
setting-graphics-vsync-help = Évite les déchirures, au prix d’un léger retard.
setting-graphics-frame_counter = Compteur d’images
setting-window-full_screen = Plein écran
setting-window-size = Taille de la fenêtre du jeu
setting-sound-enabled = Activer le son
setting-sound-volume = Volume
setting-console-language = Langue des jeux
setting-console-users = Utilisateurs
setting-console-users-help = Chaque joueur en a un, avec ses sauvegardes et ses trophées.
user-add = Ajouter un utilisateur
user-remove = Retirer le dernier utilisateur
user-remove-help = Ses sauvegardes sont conservées.
user-name = Nom de l’utilisateur

## Controls

setting-controls-profile = Profil
profile-default = Par défaut
profile-new = Nouveau profil
profile-name = Nom du nouveau profil
profile-delete = Supprimer le profil
profile-reset = Réinitialiser le profil
profile-delete-help = Vos modifications de ce profil seront perdues.
setting-devices = Jouer avec
setting-devices-help = Le clavier et la souris imitent une manette, sauf si le jeu les reçoit en USB.
setting-devices-both = Manette, clavier et souris
setting-devices-pad = Manette seule
setting-devices-keyboard = Clavier et souris seuls
setting-devices-usb = Manette, clavier et souris USB
setting-left_dead_zone = Zone morte du joystick gauche
setting-left_dead_zone-help = À augmenter si un joystick dérive.
setting-right_dead_zone = Zone morte du joystick droit
setting-trigger_dead_zone = Zone morte des gâchettes
setting-rumble = Vibrations
setting-keyboard_player = Le clavier contrôle
setting-mouse = La souris déplace
setting-mouse-help = Cliquez dans le jeu pour utiliser la souris. La pause la libère.
setting-mouse-off = Rien
setting-mouse-left_stick = Joystick gauche
setting-mouse-right_stick = Joystick droit
setting-mouse_sensitivity = Sensibilité de la souris
section-bindings = Touches et joysticks
section-hotkeys = Raccourcis en jeu
column-keys = Clavier et souris
column-pad = Manette
capture-key = Appuyez sur une touche ou un bouton de la souris, ou attendez pour annuler.
capture-pad = Appuyez sur une touche ou poussez un joystick de la manette, ou attendez pour annuler.
pad-test = Tester les manettes
pad-test-help = Voici ce que voit un jeu. Maintenez Rond pour revenir.
pad-try = Vibrations et lumière
pad-none = Aucune manette. Connectez-en une à tout moment.
pad-no-user = Ajoutez un utilisateur (Paramètres).
pad-wired = Câble
pad-wireless = Sans fil
control-cross = Croix
control-circle = Rond
control-square = Carré
control-triangle = Triangle
control-up = Haut
control-down = Bas
control-left = Gauche
control-right = Droite
control-l1 = L1
control-r1 = R1
control-l2 = L2
control-r2 = R2
control-l3 = L3
control-r3 = R3
control-options = Options
control-create = Create
control-touch_pad = Pavé tactile
control-left_stick_up = Joystick gauche en haut
control-left_stick_down = Joystick gauche en bas
control-left_stick_left = Joystick gauche à gauche
control-left_stick_right = Joystick gauche à droite
control-right_stick_up = Joystick droit en haut
control-right_stick_down = Joystick droit en bas
control-right_stick_left = Joystick droit à gauche
control-right_stick_right = Joystick droit à droite
control-paddle1 = Touche en plus 1
control-paddle2 = Touche en plus 2
control-paddle3 = Touche en plus 3
control-paddle4 = Touche en plus 4
control-ps = Touche PS
control-mute = Touche Sourdine
control-pause = Menu de pause
control-capture = Enregistrer une image pour un rapport
control-frame_counter = Compteur d’images
control-full_screen = Plein écran
control-screenshot = Capture d’écran
mouse-left = Clic gauche
mouse-right = Clic droit
mouse-middle = Clic central
mouse-back = Souris 4
mouse-forward = Souris 5
mouse-wheel_up = Molette haut
mouse-wheel_down = Molette bas

## The system

welcome = Bienvenue dans Setebos
welcome-help = Setebos lance les jeux PlayStation 5 déchiffrés que vous possédez. La démo intégrée montre si cet ordinateur est prêt.
play-demo = Lancer la démo
to-library = Aller à la bibliothèque
check-again = Revérifier
data-folder = Données
quit = Quitter
doctor-working = Vérification de cet ordinateur…
doctor-good = Cet ordinateur est prêt
doctor-warning = Cet ordinateur peut lancer des jeux, avec des limites
doctor-failed = Cet ordinateur ne peut pas encore lancer de jeux
doctor-processor = Processeur
doctor-processor-failed = Le processeur ne convient pas
doctor-memory = Mémoire
doctor-memory-warning = Les gros jeux peuvent manquer de mémoire
doctor-memory-failed = Le système limite trop la mémoire
doctor-compute = Carte graphique
doctor-compute-warning = Pas de carte graphique : les jeux seront très lents
doctor-compute-failed = Installez ou mettez à jour le pilote graphique
doctor-graphics = Image de test
doctor-graphics-failed = L’image de test n’a pas pu être dessinée
doctor-display = Bureau
doctor-sound = Son
doctor-sound-warning = Aucune sortie audio : les jeux seront muets
doctor-pads = Manettes
doctor-codecs = Vidéos et musique
doctor-codecs-warning = Installez FFmpeg pour les vidéos et la musique
doctor-fonts = Polices
doctor-fonts-warning = Certains noms asiatiques ne s’afficheront pas

## In the game

menu-paused = En pause
menu-resume = Reprendre
menu-quit = Quitter le jeu
notice-mouse = { $key } met en pause et libère la souris
notice-screenshot = Capture d’écran enregistrée
notice-capture = Image enregistrée dans le dossier captures
notice-failed = Échec de l’enregistrement : { $cause }
