/* Prints the console's settings, and the file `edition`. */
#include <assert.h>
#include <sce/system_service.h>
#include <sce/user_service.h>
#include <stdio.h>

int main(void) {
    SceUserServiceLoginUserIdList users;
    int language, zone;
    char text[65];
    assert(sceUserServiceInitialize(NULL) == 0 && sceUserServiceGetLoginUserIdList(&users) == 0);
    for (int i = 0; i < 4 && sceUserServiceGetUserName(users.userId[i], text, sizeof text) == 0; i++) printf("%s, ", text);
    assert(sceSystemServiceParamGetInt(SCE_SYSTEM_SERVICE_PARAM_ID_LANG, &language) == 0);
    assert(sceSystemServiceParamGetInt(SCE_SYSTEM_SERVICE_PARAM_ID_TIME_ZONE, &zone) == 0);
    printf("language %d, zone %d, %s\n", language, zone, fgets(text, sizeof text, fopen("edition", "r")));
}
