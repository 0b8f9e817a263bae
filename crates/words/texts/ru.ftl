# Machine-translated from en.ftl. No person has checked it.

## Common

automatic = Автоматически
machine-translated = машинный перевод
cancel = Отмена
close = Закрыть
done = Готово
open-folder = Открыть папку
working = Подождите…
error-title = Не получилось
player = Игрок { $number }
percent = { $percent } %
today = Сегодня
yesterday = Вчера
date-format = %d.%m.%Y
minutes = { $minutes } мин
hours = { $hours } ч { $minutes } мин
kibibytes = { $size } КиБ
mebibytes = { $size } МиБ

## Tabs and hints

tab-library = Библиотека
tab-saves = Сохранения
tab-trophies = Призы
tab-controls = Управление
tab-settings = Настройки
tab-system = Система
hint-choose = Выбрать
hint-back = Назад
hint-close = Закрыть
hint-show-all = Показать все
hint-reset = Как для всех игр
hint-unbind = Убрать

## The library

search = Поиск
search-none = Ничего не найдено
search-help = Попробуйте другое название или код игры.
sort = Сортировка
sort-by = Сортировка: { $order }
sort-last_played = Последний запуск
sort-name = Название
sort-time_played = Время в игре
games-count = { $count ->
    [one] { $count } игра
    [few] { $count } игры
   *[other] { $count } игр
  }
never-played = Ещё не запускалась
version = Версия { $version }
demo-name = Демо Setebos
demo-help = Встроена, чтобы проверить изображение и звук.
library-empty = Библиотека пуста
library-help = Нажмите «Добавить игры» или перетащите папку с игрой в это окно.
library-damaged = Список игр не читается. Его файл не изменён.
library-afresh = Создать новый список
afresh-done = Старый файл сохранён здесь
add-games = Добавить игры
add-title = Добавить игры
add-title-help = Откройте папку игры или папку с играми. Ничего не копируется и не перемещается.
add-folder = Добавить эту папку
add-done = { $count ->
    [0] Уже есть в библиотеке
    [one] Добавлена { $count } игра
    [few] Добавлены { $count } игры
   *[other] Добавлено { $count } игр
  }
add-none = Игры не найдены
add-none-help = Игра — это папка с расшифрованным файлом eboot.bin.
add-some-refused = Кое-что добавить не удалось.
browse-up = На уровень выше
browse-drives = Диски
browse-path = Папка
key-shift = Регистр
key-alphabet = abc / абв / äéñ
key-space = Пробел
key-delete = Стереть
trouble-absent = Не найдена
trouble-absent-help = Подключите диск с игрой. Если вы её переместили, добавьте её заново: сохранения целы.
trouble-refused = Не запускается
trouble-param = Ошибка в param.json
trouble-param-help = Ошибка в param.json. Пока она не исправлена, игра не увидит свои прежние сохранения.
trouble-cover = Обложка повреждена

## A game

play = Играть
game-settings = Настройки
game-saves = Сохранения
game-trophies = Призы
screenshots = Снимки
remove = Убрать
remove-title = Убрать «{ $name }» из библиотеки?
remove-help = Её файлы, сохранения и настройки останутся на месте.
game-id = Код игры
game-version = Версия
check-title = Что нужно игре
check-good = В Setebos есть все нужные ей системные функции. Это не гарантия, что она заработает.
check-missing = { $count ->
    [one] Не хватает { $count } системной функции. Игра запустится, но может дать сбой.
    [few] Не хватает { $count } системных функций. Игра запустится, но может дать сбой.
   *[other] Не хватает { $count } системных функций. Игра запустится, но может дать сбой.
  }
check-wanted = Отсутствует; нужна модулю { $module }
check-partial = Реализована частично: { $lacks }
check-counts = Модулей: { $modules } · Импортов: { $imports } · Реализовано частично: { $partial }
playing = Запущено: { $name }
playing-help = Чтобы выйти, нажмите F8 или кнопку PS либо закройте окно игры.
playing-stop = Завершить принудительно
playing-already = Уже запущена другая игра
failure-title = Игра «{ $name }» остановлена
failure-encrypted = Эта копия зашифрована. Setebos запускает только уже расшифрованные игры.
failure-package = Это файл пакета. Setebos нужна распакованная папка игры.
failure-gpu = Не удалось использовать видеокарту. Обновите драйвер или выберите другую в настройках.
failure-gpu-lost = Видеокарта перестала отвечать. Может помочь новый драйвер или меньшее внутреннее разрешение.
failure-refused = Игру не удаётся запустить. Возможно, её файлы повреждены или неполны.
failure-crashed = Игра аварийно завершилась — скорее всего, из-за недоработки в Setebos. Отчёт поможет нам это исправить.
failure-emulator = Произошёл сбой самого Setebos, или его закрыла система — возможно, из-за нехватки памяти.
failure-exited = Игра закрылась с ошибкой. Причина может быть в журнале.
show-log = Показать журнал
log-title = Журнал последней игры
save-report = Сохранить отчёт
report-done = Отчёт готов
report-help = Это обычный текст без вашего имени и ваших папок. Он никуда не отправлен.

## Saves

import = Импорт
import-title = Импорт сохранений
import-title-help = Выберите экспортированный ZIP-файл или папку savedata из PS5PCEM. Заменённое сохранение можно восстановить.
import-folder = Импортировать эту папку
import-done = { $count ->
    [one] Импортировано { $count } сохранение
    [few] Импортировано { $count } сохранения
   *[other] Импортировано { $count } сохранений
  }
export = Экспорт
export-all = Экспортировать все
export-title = Экспорт сохранений в папку
export-here = Экспортировать сюда
export-done = Сохранения экспортированы
restore = Восстановить
restore-more = Восстановить…
restore-title = Вернуться к прежней версии
restore-help = Игра загрузит эту версию. Текущая сохранится, и к ней можно будет вернуться.
restore-done = Сохранение восстановлено
restore-none = У этого сохранения нет прежних версий
kept-previous = Предыдущая версия
kept-replaced = Заменена при импорте или восстановлении
kept-unfinished = Игра не закончила запись, возможны повреждения
save-damaged = { $name }: повреждено
saves-empty = Сохранений пока нет
saves-help = Они появятся здесь, когда игра сохранится.

## Trophies

trophies-empty = Призов нет
trophies-help = Игра с призами появится здесь после первого запуска.
trophies-none = У этой игры нет списка призов, который Setebos может прочитать.
trophy-locked = Не получен
trophy-hidden = Скрытый приз
trophy-hidden-help = Выберите, чтобы узнать подробности.
trophy-unnamed = Приз { $number }
grade-platinum = Платина
grade-gold = Золото
grade-silver = Серебро
grade-bronze = Бронза

## Settings

settings-all = Настройки для всех игр
settings-for = Настройки: { $name }
settings-reset = Сбросить все
settings-damaged = В settings.toml есть ошибка, поэтому действуют стандартные настройки. Файл не изменён.
settings-afresh = Создать новый файл
setting-own = Только эта игра
section-launcher = Программа
section-graphics = Графика
section-window = Окно
section-sound = Звук
section-console = Консоль
setting-launcher-language = Язык
setting-launcher-language-help = Все языки, кроме английского, переведены машиной.
setting-launcher-zoom = Масштаб интерфейса
setting-launcher-zoom-help = Насколько позволяет размер окна.
setting-launcher-full_screen = Программа на весь экран
setting-graphics-gpu = Видеокарта
setting-graphics-resolution = Внутреннее разрешение
setting-graphics-resolution-help = Ниже — быстрее, выше — чётче.
setting-graphics-scaling = Масштабирование
setting-graphics-scaling-help = Как изображение растягивается по размеру окна.
setting-graphics-scaling-smooth = Плавное
setting-graphics-scaling-sharp = Резкое
setting-graphics-vsync = Вертикальная синхронизация
setting-graphics-vsync-help = Убирает разрывы кадра ценой небольшой задержки.
setting-graphics-frame_counter = Счётчик кадров
setting-window-full_screen = Полный экран
setting-window-size = Размер окна игры
setting-sound-enabled = Воспроизводить звук
setting-sound-volume = Громкость
setting-console-language = Язык игр
setting-console-users = Пользователи
setting-console-users-help = Нужен каждому игроку; сохранения и призы у всех свои.
user-add = Добавить пользователя
user-remove = Убрать последнего пользователя
user-remove-help = Его сохранения останутся.
user-name = Имя пользователя

## Controls

setting-controls-profile = Профиль
profile-default = Стандартный
profile-new = Новый профиль
profile-name = Название нового профиля
profile-delete = Удалить профиль
profile-reset = Сбросить профиль
profile-delete-help = Ваши изменения в этом профиле будут потеряны.
setting-devices = Чем играть
setting-devices-help = Клавиатура и мышь заменяют геймпад, если не отдать их игре как USB-устройства.
setting-devices-both = Геймпад, клавиатура и мышь
setting-devices-pad = Только геймпад
setting-devices-keyboard = Только клавиатура и мышь
setting-devices-usb = Геймпад, USB-клавиатура и мышь
setting-left_dead_zone = Мёртвая зона левого стика
setting-left_dead_zone-help = Увеличьте, если стик дрейфует.
setting-right_dead_zone = Мёртвая зона правого стика
setting-trigger_dead_zone = Мёртвая зона триггеров
setting-rumble = Вибрация
setting-keyboard_player = Клавиатурой играет
setting-mouse = Мышь управляет
setting-mouse-help = Щёлкните в окне игры, чтобы включить мышь. Пауза её освобождает.
setting-mouse-off = Ничем
setting-mouse-left_stick = Левым стиком
setting-mouse-right_stick = Правым стиком
setting-mouse_sensitivity = Чувствительность мыши
section-bindings = Кнопки и стики
section-hotkeys = Горячие клавиши в игре
column-keys = Клавиатура и мышь
column-pad = Геймпад
capture-key = Нажмите клавишу или кнопку мыши либо подождите для отмены.
capture-pad = Нажмите кнопку или наклоните стик на геймпаде либо подождите для отмены.
pad-test = Проверка геймпадов
pad-test-help = Это видит игра. Удерживайте круг, чтобы вернуться.
pad-try = Вибрация и свет
pad-none = Геймпада нет. Подключите его в любой момент.
pad-no-user = Добавьте пользователя в настройках.
pad-wired = Кабель
pad-wireless = Без провода
control-cross = Крест
control-circle = Круг
control-square = Квадрат
control-triangle = Треугольник
control-up = Вверх
control-down = Вниз
control-left = Влево
control-right = Вправо
control-l1 = L1
control-r1 = R1
control-l2 = L2
control-r2 = R2
control-l3 = L3
control-r3 = R3
control-options = Options
control-create = Create
control-touch_pad = Сенсорная панель
control-left_stick_up = Левый стик вверх
control-left_stick_down = Левый стик вниз
control-left_stick_left = Левый стик влево
control-left_stick_right = Левый стик вправо
control-right_stick_up = Правый стик вверх
control-right_stick_down = Правый стик вниз
control-right_stick_left = Правый стик влево
control-right_stick_right = Правый стик вправо
control-paddle1 = Доп. кнопка 1
control-paddle2 = Доп. кнопка 2
control-paddle3 = Доп. кнопка 3
control-paddle4 = Доп. кнопка 4
control-ps = Кнопка PS
control-mute = Кнопка микрофона
control-pause = Меню паузы
control-capture = Записать кадр для отчёта об ошибке
control-frame_counter = Счётчик кадров
control-full_screen = Полный экран
control-screenshot = Снимок экрана
mouse-left = Левая кнопка
mouse-right = Правая кнопка
mouse-middle = Средняя кнопка
mouse-back = Мышь 4
mouse-forward = Мышь 5
mouse-wheel_up = Колесо вверх
mouse-wheel_down = Колесо вниз

## The system

welcome = Добро пожаловать в Setebos
welcome-help = Setebos запускает ваши расшифрованные игры для PlayStation 5. Встроенная демоверсия покажет, готов ли этот компьютер.
play-demo = Запустить демо
to-library = В библиотеку
check-again = Проверить снова
data-folder = Папка данных
quit = Выйти
doctor-working = Проверка компьютера…
doctor-good = Компьютер готов
doctor-warning = Игры запустятся, но с ограничениями
doctor-failed = Этот компьютер пока не может запускать игры
doctor-processor = Процессор
doctor-processor-failed = Процессор не подходит
doctor-memory = Память
doctor-memory-warning = Крупным играм может не хватить памяти
doctor-memory-failed = Система слишком ограничивает память
doctor-compute = Видеокарта
doctor-compute-warning = Нет видеокарты: игры будут очень медленными
doctor-compute-failed = Установите или обновите видеодрайвер
doctor-graphics = Тестовое изображение
doctor-graphics-failed = Не удалось нарисовать тестовое изображение
doctor-display = Рабочий стол
doctor-sound = Звук
doctor-sound-warning = Нет звукового устройства: игры будут без звука
doctor-pads = Геймпады
doctor-codecs = Видео и музыка
doctor-codecs-warning = Установите FFmpeg для видео и музыки
doctor-fonts = Шрифты
doctor-fonts-warning = Некоторые азиатские названия не отобразятся

## In the game

menu-paused = Пауза
menu-resume = Продолжить
menu-quit = Выйти из игры
notice-mouse = { $key } — пауза и освобождение мыши
notice-screenshot = Снимок экрана сохранён
notice-capture = Кадр сохранён в папке captures
notice-failed = Не сохранено: { $cause }
