/* Drops a URI on a window, as a file manager would: drop WINDOW URI. */
#include <X11/Xlib.h>
#include <stdlib.h>
#include <string.h>

static Display *display;
static Window source, target;

static Atom atom(const char *name) { return XInternAtom(display, name, False); }

static void tell(const char *what, long first, long second, long last) {
    XEvent event = {.xclient = {ClientMessage, .window = target, atom(what), 32, .data.l = {source, first, second, 0, last}}};
    XSendEvent(display, target, False, 0, &event);
}

int main(int count, char **arguments) {
    if (count != 3 || !(display = XOpenDisplay(NULL))) return 1;
    source = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 1, 1, 0, 0, 0);
    target = strtoul(arguments[1], NULL, 10);
    XSetSelectionOwner(display, atom("XdndSelection"), source, CurrentTime);
    tell("XdndEnter", 5 << 24, atom("text/uri-list"), 0);
    tell("XdndPosition", 0, 300 << 16 | 300, atom("XdndActionCopy"));
    tell("XdndDrop", 0, CurrentTime, 0);
    for (XEvent event; XNextEvent(display, &event), event.type != ClientMessage || event.xclient.message_type != atom("XdndFinished");) {
        if (event.type != SelectionRequest) continue;
        XSelectionRequestEvent *asked = &event.xselectionrequest;
        XChangeProperty(display, asked->requestor, asked->property, asked->target, 8, PropModeReplace, (void *)arguments[2], strlen(arguments[2]));
        XEvent reply = {.xselection = {SelectionNotify, .requestor = asked->requestor, asked->selection, asked->target, asked->property}};
        XSendEvent(display, asked->requestor, False, 0, &reply);
    }
}
