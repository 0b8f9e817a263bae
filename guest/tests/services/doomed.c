/* Imports what nobody provides and what is partial, names its user, and faults. */
#include <sce/user_service.h>
#include <stdio.h>

int sceNobodyProvidesThis(void), sceImeSetCaret(void *);

int main(int count, char **arguments) {
    if (count > 1) return sceNobodyProvidesThis() + sceImeSetCaret(NULL);
    SceUserServiceUserId user;
    char name[17];
    sceUserServiceInitialize(NULL);
    sceUserServiceGetInitialUser(&user);
    sceUserServiceGetUserName(user, name, sizeof name);
    printf("Hello, %s\n", name);
    fflush(stdout);
    return *(volatile int *)8;
}
