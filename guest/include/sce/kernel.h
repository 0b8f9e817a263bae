/* libkernel. A failure is SCE_KERNEL_ERROR of an error number. Timeouts are in microseconds. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/uio.h>

__BEGIN_DECLS

#define SCE_OK 0
#define SCE_KERNEL_ERROR(number) ((int)(0x80020000u + (number)))

/* Memory */

#define SCE_KERNEL_PAGE_SIZE 0x4000
#define SCE_KERNEL_PROT_CPU_READ 0x01
#define SCE_KERNEL_PROT_CPU_WRITE 0x02
#define SCE_KERNEL_PROT_CPU_RW 0x03
#define SCE_KERNEL_PROT_CPU_EXEC 0x04
#define SCE_KERNEL_PROT_GPU_READ 0x10
#define SCE_KERNEL_PROT_GPU_WRITE 0x20
#define SCE_KERNEL_PROT_GPU_RW 0x30
#define SCE_KERNEL_MAP_FIXED 0x10
#define SCE_KERNEL_MAP_NO_OVERWRITE 0x80
#define SCE_KERNEL_MTYPE_CPU 0
#define SCE_KERNEL_MTYPE_GPU 12
#define SCE_KERNEL_VQ_FIND_NEXT 1

typedef struct {
    void *start, *end;
    off_t offset;
    int protection, memoryType;
    uint8_t isFlexibleMemory : 1, isDirectMemory : 1, isStack : 1, isPooledMemory : 1, isCommitted : 1;
    char name[32];
} SceKernelVirtualQueryInfo;
__assert_size(SceKernelVirtualQueryInfo, 72);

typedef struct {
    off_t start, end;
    int memoryType;
} SceKernelDirectMemoryQueryInfo;

enum {
    SCE_KERNEL_MAP_OP_MAP_DIRECT,
    SCE_KERNEL_MAP_OP_UNMAP,
    SCE_KERNEL_MAP_OP_PROTECT,
    SCE_KERNEL_MAP_OP_MAP_FLEXIBLE,
    SCE_KERNEL_MAP_OP_TYPE_PROTECT,
};

typedef struct {
    void *start;
    off_t offset;
    size_t length;
    uint8_t protection, type;
    int operation;
} SceKernelBatchMapEntry;
__assert_size(SceKernelBatchMapEntry, 32);

size_t sceKernelGetDirectMemorySize(void);
int sceKernelAvailableDirectMemorySize(off_t start, off_t end, size_t align, off_t *found, size_t *size);
int sceKernelAllocateDirectMemory(off_t start, off_t end, size_t, size_t align, int type, off_t *);
int sceKernelAllocateMainDirectMemory(size_t, size_t align, int type, off_t *);
int sceKernelReleaseDirectMemory(off_t, size_t), sceKernelCheckedReleaseDirectMemory(off_t, size_t);
int sceKernelDirectMemoryQuery(off_t, int flags, SceKernelDirectMemoryQueryInfo *, size_t);
int sceKernelMapDirectMemory(void **, size_t, int protection, int flags, off_t, size_t align);
int sceKernelMapDirectMemory2(void **, size_t, int type, int protection, int flags, off_t, size_t align);
int sceKernelMapNamedDirectMemory(void **, size_t, int protection, int flags, off_t, size_t align, const char *);
int sceKernelMapFlexibleMemory(void **, size_t, int protection, int flags);
int sceKernelMapNamedFlexibleMemory(void **, size_t, int protection, int flags, const char *);
int sceKernelAvailableFlexibleMemorySize(size_t *), sceKernelConfiguredFlexibleMemorySize(size_t *);
int sceKernelReserveVirtualRange(void **, size_t, int flags, size_t align);
int sceKernelMunmap(void *, size_t), sceKernelMprotect(const void *, size_t, int protection);
int sceKernelMtypeprotect(const void *, size_t, int type, int protection);
int sceKernelBatchMap(SceKernelBatchMapEntry *, int count, int *done);
int sceKernelBatchMap2(SceKernelBatchMapEntry *, int count, int *done, int flags);
int sceKernelVirtualQuery(const void *, int flags, SceKernelVirtualQueryInfo *, size_t);
int sceKernelQueryMemoryProtection(void *, void **start, void **end, int *protection);
int sceKernelSetVirtualRangeName(const void *, size_t, const char *);
int sceKernelIsStack(void *, void **start, void **end);

/* The pool: blocks of 64 KiB, in reservations of 2 MiB. */

typedef struct {
    uint32_t operation, flags;
    void *address;
    uint64_t operands[2];
} SceKernelMemoryPoolBatchEntry;

int sceKernelMemoryPoolExpand(off_t start, off_t end, size_t, size_t align, off_t *);
int sceKernelMemoryPoolReserve(void *hint, size_t, size_t align, int flags, void **);
int sceKernelMemoryPoolCommit(void *, size_t, int type, int protection, int flags);
int sceKernelMemoryPoolDecommit(void *, size_t, int flags);
int sceKernelMemoryPoolBatch(const SceKernelMemoryPoolBatchEntry *, int count, int *done, int flags);
int sceKernelMemoryPoolGetBlockStats(int counts[4], size_t);

/* Threads. The objects are those of pthread.h. */

typedef pthread_t ScePthread;
typedef pthread_attr_t ScePthreadAttr;
typedef pthread_mutex_t ScePthreadMutex;
typedef pthread_mutexattr_t ScePthreadMutexattr;
typedef pthread_cond_t ScePthreadCond;
typedef pthread_condattr_t ScePthreadCondattr;
typedef pthread_rwlock_t ScePthreadRwlock;
typedef pthread_rwlockattr_t ScePthreadRwlockattr;
typedef pthread_barrier_t ScePthreadBarrier;
typedef pthread_key_t ScePthreadKey;
typedef pthread_once_t ScePthreadOnce;
typedef struct sched_param SceKernelSchedParam;
typedef uint32_t SceKernelUseconds;
typedef uint64_t SceKernelCpumask;

int scePthreadCreate(ScePthread *, const ScePthreadAttr *, void *(*entry)(void *), void *argument, const char *name);
int scePthreadJoin(ScePthread, void **result), scePthreadDetach(ScePthread), scePthreadEqual(ScePthread, ScePthread);
__dead2 void scePthreadExit(void *result);
ScePthread scePthreadSelf(void);
void scePthreadYield(void);
int scePthreadGetthreadid(void), scePthreadGetname(ScePthread, char *), scePthreadRename(ScePthread, const char *);
int scePthreadGetprio(ScePthread, int *), scePthreadSetprio(ScePthread, int);
int scePthreadGetaffinity(ScePthread, SceKernelCpumask *), scePthreadSetaffinity(ScePthread, SceKernelCpumask);
int scePthreadOnce(ScePthreadOnce *, void (*)(void));
int scePthreadKeyCreate(ScePthreadKey *, void (*destructor)(void *)), scePthreadKeyDelete(ScePthreadKey);
void *scePthreadGetspecific(ScePthreadKey);
int scePthreadSetspecific(ScePthreadKey, const void *);

int scePthreadAttrInit(ScePthreadAttr *), scePthreadAttrDestroy(ScePthreadAttr *);
int scePthreadAttrGet(ScePthread, ScePthreadAttr *);
int scePthreadAttrGetdetachstate(const ScePthreadAttr *, int *), scePthreadAttrSetdetachstate(ScePthreadAttr *, int);
int scePthreadAttrGetguardsize(const ScePthreadAttr *, size_t *), scePthreadAttrSetguardsize(ScePthreadAttr *, size_t);
int scePthreadAttrGetstacksize(const ScePthreadAttr *, size_t *), scePthreadAttrSetstacksize(ScePthreadAttr *, size_t);
int scePthreadAttrGetstackaddr(const ScePthreadAttr *, void **), scePthreadAttrSetstackaddr(ScePthreadAttr *, void *);
int scePthreadAttrGetstack(const ScePthreadAttr *, void **lowest, size_t *);
int scePthreadAttrSetstack(ScePthreadAttr *, void *lowest, size_t);
int scePthreadAttrGetaffinity(const ScePthreadAttr *, SceKernelCpumask *);
int scePthreadAttrSetaffinity(ScePthreadAttr *, SceKernelCpumask);
int scePthreadAttrGetschedparam(const ScePthreadAttr *, SceKernelSchedParam *);
int scePthreadAttrSetschedparam(ScePthreadAttr *, const SceKernelSchedParam *);
int scePthreadAttrSetinheritsched(ScePthreadAttr *, int), scePthreadAttrSetschedpolicy(ScePthreadAttr *, int);

/* Synchronisation */

int scePthreadMutexattrInit(ScePthreadMutexattr *), scePthreadMutexattrDestroy(ScePthreadMutexattr *);
int scePthreadMutexattrGettype(ScePthreadMutexattr *, int *), scePthreadMutexattrSettype(ScePthreadMutexattr *, int);
int scePthreadMutexattrSetprotocol(ScePthreadMutexattr *, int);
int scePthreadMutexInit(ScePthreadMutex *, const ScePthreadMutexattr *, const char *name);
int scePthreadMutexLock(ScePthreadMutex *), scePthreadMutexTrylock(ScePthreadMutex *);
int scePthreadMutexTimedlock(ScePthreadMutex *, SceKernelUseconds);
int scePthreadMutexUnlock(ScePthreadMutex *), scePthreadMutexDestroy(ScePthreadMutex *);

int scePthreadCondattrInit(ScePthreadCondattr *), scePthreadCondattrDestroy(ScePthreadCondattr *);
int scePthreadCondInit(ScePthreadCond *, const ScePthreadCondattr *, const char *name);
int scePthreadCondWait(ScePthreadCond *, ScePthreadMutex *);
int scePthreadCondTimedwait(ScePthreadCond *, ScePthreadMutex *, SceKernelUseconds);
int scePthreadCondSignal(ScePthreadCond *), scePthreadCondBroadcast(ScePthreadCond *);
int scePthreadCondDestroy(ScePthreadCond *);

int scePthreadRwlockInit(ScePthreadRwlock *, const ScePthreadRwlockattr *, const char *name);
int scePthreadRwlockRdlock(ScePthreadRwlock *), scePthreadRwlockTryrdlock(ScePthreadRwlock *);
int scePthreadRwlockWrlock(ScePthreadRwlock *), scePthreadRwlockTrywrlock(ScePthreadRwlock *);
int scePthreadRwlockTimedrdlock(ScePthreadRwlock *, SceKernelUseconds);
int scePthreadRwlockTimedwrlock(ScePthreadRwlock *, SceKernelUseconds);
int scePthreadRwlockUnlock(ScePthreadRwlock *), scePthreadRwlockDestroy(ScePthreadRwlock *);

int scePthreadBarrierInit(ScePthreadBarrier *, const pthread_barrierattr_t *, unsigned count, const char *name);
int scePthreadBarrierWait(ScePthreadBarrier *), scePthreadBarrierDestroy(ScePthreadBarrier *);

typedef struct SceKernelSemaObject *SceKernelSema;

int sceKernelCreateSema(SceKernelSema *, const char *name, uint32_t attributes, int count, int most, const void *);
int sceKernelWaitSema(SceKernelSema, int count, SceKernelUseconds *timeout), sceKernelPollSema(SceKernelSema, int count);
int sceKernelSignalSema(SceKernelSema, int count), sceKernelCancelSema(SceKernelSema, int count, int *waiters);
int sceKernelDeleteSema(SceKernelSema);

typedef struct SceKernelEventFlagObject *SceKernelEventFlag;

#define SCE_KERNEL_EVF_ATTR_TH_FIFO 0x01
#define SCE_KERNEL_EVF_ATTR_TH_PRIO 0x02
#define SCE_KERNEL_EVF_ATTR_SINGLE 0x10
#define SCE_KERNEL_EVF_ATTR_MULTI 0x20
#define SCE_KERNEL_EVF_WAITMODE_AND 0x01
#define SCE_KERNEL_EVF_WAITMODE_OR 0x02
#define SCE_KERNEL_EVF_WAITMODE_CLEAR_ALL 0x10
#define SCE_KERNEL_EVF_WAITMODE_CLEAR_PAT 0x20

int sceKernelCreateEventFlag(SceKernelEventFlag *, const char *name, uint32_t attributes, uint64_t bits, const void *);
int sceKernelWaitEventFlag(SceKernelEventFlag, uint64_t bits, uint32_t mode, uint64_t *seen, SceKernelUseconds *);
int sceKernelPollEventFlag(SceKernelEventFlag, uint64_t bits, uint32_t mode, uint64_t *seen);
int sceKernelSetEventFlag(SceKernelEventFlag, uint64_t bits), sceKernelClearEventFlag(SceKernelEventFlag, uint64_t keep);
int sceKernelCancelEventFlag(SceKernelEventFlag, uint64_t bits, int *waiters);
int sceKernelDeleteEventFlag(SceKernelEventFlag);

int sceKernelSyncOnAddressWait(volatile void *, uint32_t expected, const SceKernelUseconds *timeout);
int sceKernelSyncOnAddressWake(volatile void *, int count);

/* Event queues */

typedef struct SceKernelEqueueObject *SceKernelEqueue;

#define SCE_KERNEL_EVFILT_TIMER (-7)
#define SCE_KERNEL_EVFILT_USER (-11)
#define SCE_KERNEL_EVFILT_VIDEO_OUT (-13)
#define SCE_KERNEL_EVFILT_GRAPHICS (-14)
#define SCE_KERNEL_EVFILT_HRTIMER (-15)

typedef struct {
    uintptr_t ident;
    int16_t filter;
    uint16_t flags;
    uint32_t fflags;
    intptr_t data;
    void *udata;
} SceKernelEvent;
__assert_size(SceKernelEvent, 32);

int sceKernelCreateEqueue(SceKernelEqueue *, const char *name), sceKernelDeleteEqueue(SceKernelEqueue);
int sceKernelWaitEqueue(SceKernelEqueue, SceKernelEvent *, int room, int *count, SceKernelUseconds *timeout);
int sceKernelAddUserEvent(SceKernelEqueue, int id), sceKernelAddUserEventEdge(SceKernelEqueue, int id);
int sceKernelTriggerUserEvent(SceKernelEqueue, int id, void *user), sceKernelDeleteUserEvent(SceKernelEqueue, int id);
int sceKernelAddTimerEvent(SceKernelEqueue, int id, SceKernelUseconds period, void *user);
int sceKernelAddHRTimerEvent(SceKernelEqueue, int id, const struct timespec *delay, void *user);
int sceKernelDeleteTimerEvent(SceKernelEqueue, int id), sceKernelDeleteHRTimerEvent(SceKernelEqueue, int id);
int sceKernelAddReadEvent(SceKernelEqueue, int fd, size_t least, void *user);
int sceKernelDeleteReadEvent(SceKernelEqueue, int fd);
uintptr_t sceKernelGetEventId(const SceKernelEvent *);
int sceKernelGetEventFilter(const SceKernelEvent *);
intptr_t sceKernelGetEventData(const SceKernelEvent *);
void *sceKernelGetEventUserData(const SceKernelEvent *);

/* Time */

uint64_t sceKernelGetProcessTime(void), sceKernelGetProcessTimeCounter(void);
uint64_t sceKernelGetProcessTimeCounterFrequency(void), sceKernelReadTsc(void), sceKernelGetTscFrequency(void);
int sceKernelClockGettime(clockid_t, struct timespec *), sceKernelClockGetres(clockid_t, struct timespec *);
int sceKernelGettimeofday(struct timeval *), sceKernelGettimezone(struct timezone *);
int sceKernelUsleep(SceKernelUseconds), sceKernelNanosleep(const struct timespec *, struct timespec *remaining);
unsigned sceKernelSleep(unsigned seconds);

/* Files. The flags are those of fcntl.h. */

typedef struct stat SceKernelStat;

int sceKernelOpen(const char *path, int flags, mode_t), sceKernelClose(int fd), sceKernelFsync(int fd);
ssize_t sceKernelRead(int fd, void *, size_t), sceKernelPread(int fd, void *, size_t, off_t);
ssize_t sceKernelWrite(int fd, const void *, size_t), sceKernelPwrite(int fd, const void *, size_t, off_t);
ssize_t sceKernelReadv(int fd, const struct iovec *, int), sceKernelWritev(int fd, const struct iovec *, int);
off_t sceKernelLseek(int fd, off_t, int whence);
int sceKernelStat(const char *path, SceKernelStat *), sceKernelFstat(int fd, SceKernelStat *);
int sceKernelTruncate(const char *path, off_t), sceKernelFtruncate(int fd, off_t);
int sceKernelMkdir(const char *path, mode_t), sceKernelRmdir(const char *path), sceKernelUnlink(const char *path);
int sceKernelRename(const char *from, const char *to), sceKernelCheckReachability(const char *path);
int sceKernelGetdents(int fd, char *, int size), sceKernelGetdirentries(int fd, char *, int size, long *position);

/* Modules and the process */

typedef int32_t SceKernelModule;

/* A PRX may define these. They run after its constructors and before its destructors. */
int module_start(size_t size, const void *arguments), module_stop(size_t size, const void *arguments);

SceKernelModule sceKernelLoadStartModule(const char *path, size_t, const void *arguments, uint32_t flags, const void *,
                                         int *result);
int sceKernelStopUnloadModule(SceKernelModule, size_t, const void *arguments, uint32_t flags, const void *, int *result);
int sceKernelGetModuleList(SceKernelModule *, size_t room, size_t *count);

typedef struct {
    size_t size;
    char name[256];
    struct {
        const void *address;
        uint32_t size, protection;
    } segments[4];
    uint32_t segment_count;
    uint8_t fingerprint[20];
} SceKernelModuleInfo;

typedef struct {
    size_t size;
    char name[256];
    const void *index, *frames;
    size_t frames_size;
    const void *code;
    size_t code_size;
} SceKernelModuleInfoForUnwind;

int sceKernelGetModuleInfo(SceKernelModule, SceKernelModuleInfo *);
int sceKernelGetModuleInfoForUnwind(const void *address, int flags, SceKernelModuleInfoForUnwind *);
int sceKernelDlsym(SceKernelModule, const char *name, void **);
void *sceKernelGetProcParam(void);
int sceKernelGetCurrentCpu(void), sceKernelIsNeoMode(void);
int sceKernelInstallExceptionHandler(int signal, void (*handler)(int signal, void *context));
int sceKernelRemoveExceptionHandler(int signal), sceKernelRaiseException(ScePthread, int signal);

__END_DECLS
