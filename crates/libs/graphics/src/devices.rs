//! `/dev/gc` and `/dev/dipsw`, for a title that ships its own copy of the graphics driver.
//!
//! The requests are those that PS5PCEM saw such a driver make. Any other is refused, with a warning that names it.

use std::collections::BTreeSet;
use std::sync::Arc;

use parking_lot::Mutex;
use setebos_abi::{Ambient, Errno, GuestAddr, KernelResult, PAGE_SIZE, Ptr, assert_size};
use setebos_gpu::QueueId;
use setebos_gpu::pm4::{Header, Opcode};
use setebos_kernel::Process;
use setebos_kernel::files::{File, FileKind, Stat, Whence};
use zerocopy::{FromBytes, Immutable, IntoBytes};

use crate::driver::{self, MAX_BATCH};
use crate::hardware::Hardware;

const IN: u32 = 0x8000_0000;
const OUT: u32 = 0x4000_0000;
const BOTH: u32 = IN | OUT;

/// A request to `/dev/gc`, by BSD's encoding: the direction, the payload's size, the group and the number.
const fn request(direction: u32, bytes: u32, number: u32) -> u32 {
    direction | bytes << 16 | 0x81 << 8 | number
}

const ADD_QUEUE: u32 = request(BOTH, 64, 33);
const SET_TRAP_HANDLER: u32 = request(IN, 136, 35);
const SET_GRAPHICS_MODE: u32 = request(IN, 4, 38);
const SET_TESSELLATION_RING: u32 = request(IN, 16, 40);
const SET_OFF_CHIP_BUFFERS: u32 = request(IN, 4, 42);
const GET_VARIANT: u32 = request(BOTH, 4, 46);
const SUBMIT_PREAMBLE: u32 = request(BOTH, 72, 49);
const SUBMIT: u32 = request(BOTH, 24, 50);
const COMMIT: u32 = request(BOTH, 8, 51);
const SET_COMPUTE_MODE: u32 = request(IN, 4, 52);
const GET_SUSPENSION: u32 = request(BOTH, 16, 57);
const GET_SERVICES: u32 = request(BOTH, 16, 59);

/// Where the driver maps the device.
const APERTURE: GuestAddr = GuestAddr(0xf_e020_0000);
const COMPUTE_QUEUES: u32 = 56;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct NewQueue {
    engine: u32,
    pipe: u32,
    slot: u32,
    /// From 1.
    number: u32,
    ring: GuestAddr,
    control: GuestAddr,
    aperture: GuestAddr,
    aperture_slots: u64,
    completion: GuestAddr,
    completion_size: u64,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Preamble {
    queue: u32,
    packets: [u32; 15],
    result: u32,
    has_context: u32,
}

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Submit {
    queue: u32,
    count: u32,
    buffers: Ptr<[u32; 4]>,
    result: u32,
    reserved: u32,
}

assert_size!(NewQueue, 64);
assert_size!(Preamble, 72);
assert_size!(Submit, 24);

impl NewQueue {
    fn is_valid(&self) -> bool {
        let is_page = |address: GuestAddr| address.is_aligned(PAGE_SIZE) && address.spans_guest_space(PAGE_SIZE);
        matches!((self.engine, self.pipe, self.slot), (1, ..4, ..8) | (2, ..3, ..8))
            && (1..=COMPUTE_QUEUES).contains(&self.number)
            && is_page(self.ring)
            && is_page(self.control)
            && self.aperture == APERTURE
            && self.completion.spans_guest_space(self.completion_size)
    }
}

/// Submits all of some buffers, or none. Each is given as in a jump's body: 48 bits of address, and 20 of size.
fn submit(queue: u32, buffers: impl Iterator<Item = [u32; 3]>) -> KernelResult {
    let unpack =
        |[low, high, size]: [u32; 3]| (GuestAddr(u64::from(high & 0xffff) << 32 | u64::from(low)), size & 0xf_ffff);
    let buffers: Vec<_> = buffers.map(unpack).filter(|&(address, dwords)| !address.is_null() && dwords != 0).collect();
    buffers.iter().try_for_each(|&(address, dwords)| driver::check(address, dwords)).map_err(|_| Errno::EFAULT)?;
    let queue = driver::compute_queue(queue).unwrap_or(QueueId::Graphics);
    buffers.into_iter().for_each(|(address, dwords)| Hardware::get().gpu.submit(queue, address, dwords));
    Ok(())
}

/// The bodies of the jumps among some packets. The rest of a preamble is for the ring itself.
fn jumps(packets: &[u32]) -> impl Iterator<Item = [u32; 3]> {
    let jump = Header::new(Opcode::INDIRECT_BUFFER, 4).0 >> 8;
    packets.array_windows::<4>().filter(move |[header, ..]| header >> 8 == jump).map(|&[_, body @ ..]| body)
}

fn refuse(device: &str, request: u64) -> KernelResult {
    let (number, bytes) = (request as u8, request >> 16 & 0x1fff);
    Process::get()
        .warn(&format!("{device} request {request:#x}"), format_args!("#{number}, of {bytes} bytes, is unknown"));
    Err(Errno::ENOTTY)
}

#[derive(Default)]
struct GraphicsCore {
    queues: Mutex<BTreeSet<u32>>,
}

impl GraphicsCore {
    fn control(&self, request: u64, argument: GuestAddr) -> KernelResult {
        let words = Ptr::<u32>::new(argument);
        match request as u32 {
            // A retail console answers these with zeros.
            GET_VARIANT => words.write(0)?,
            GET_SERVICES => words.write_slice(&[0; 4])?,
            GET_SUSPENSION => words.at(2).write_slice(&[0; 2])?,
            // No shader traps here, and the modes are those of the console's own scheduler.
            SET_TRAP_HANDLER | SET_GRAPHICS_MODE | SET_COMPUTE_MODE => drop(words.read()?),
            ADD_QUEUE => {
                let queue = words.cast::<NewQueue>().read()?;
                if !queue.is_valid() || !self.queues.lock().insert(queue.number) {
                    return Err(Errno::EINVAL);
                }
                Process::get().warn("/dev/gc doorbells", "a queue runs what is submitted to it, and ignores its ring");
            }
            SET_TESSELLATION_RING => {
                let (address, bytes) = (words.cast().read()?, words.at(2).read()?);
                driver::sceAgcDriverSetTFRing(Hardware::get(), address, bytes).map_err(|_| Errno::EINVAL)?;
            }
            SET_OFF_CHIP_BUFFERS => {
                let [buffers, granularity] = words.cast::<[u16; 2]>().read()?;
                driver::sceAgcDriverSetHsOffchipParam(Hardware::get(), granularity.into(), buffers.into());
            }
            SUBMIT_PREAMBLE => {
                let preamble = words.cast::<Preamble>().read()?;
                submit(preamble.queue, jumps(&preamble.packets))?;
                words.cast().write(Preamble { result: 0, ..preamble })?;
            }
            SUBMIT => {
                let list =
                    Some(words.cast::<Submit>().read()?).filter(|it| it.count <= MAX_BATCH).ok_or(Errno::EINVAL)?;
                let buffers = (0..list.count).map(|index| list.buffers.at(index.into()).read());
                submit(list.queue, buffers.collect::<Result<Vec<_>, _>>()?.into_iter().map(|[body @ .., _]| body))?;
                words.cast().write(Submit { result: 0, ..list })?;
            }
            // What was submitted has started already.
            COMMIT => words.at(1).write(0)?,
            _ => return refuse("/dev/gc", request),
        }
        Ok(())
    }
}

/// The switches are for development, and on a retail console all are clear.
fn read_switches(request: u64, argument: GuestAddr) -> KernelResult {
    match (request as u32 & BOTH, request >> 16 & 0x1fff) {
        (OUT | BOTH, bytes @ 1..=8) => Ok(Ptr::new(argument).bytes_mut(bytes).map(|bytes| bytes.fill(0))?),
        _ => refuse("/dev/dipsw", request),
    }
}

/// A device that takes only requests.
struct Device<F>(F);

impl<F: Fn(u64, GuestAddr) -> KernelResult + Send + Sync + 'static> File for Device<F> {
    fn stat(&self) -> KernelResult<Stat> {
        Ok(Stat::of_kind(FileKind::Device))
    }

    fn read(&self, _: &mut [u8], _: Option<u64>) -> KernelResult<usize> {
        Err(Errno::ENODEV)
    }

    fn write(&self, _: &[u8], _: Option<u64>) -> KernelResult<usize> {
        Err(Errno::ENODEV)
    }

    fn seek(&self, _: i64, _: Whence) -> KernelResult<u64> {
        Err(Errno::ENODEV)
    }

    fn control(&self, request: u64, argument: GuestAddr) -> KernelResult {
        self.0(request, argument)
    }
}

/// Makes the two devices appear in `/dev`.
pub fn add_devices(process: &Process) {
    let core = GraphicsCore::default();
    let devices: [(_, Arc<dyn File>); 2] = [
        ("gc", Arc::new(Device(move |request, argument| core.control(request, argument)))),
        ("dipsw", Arc::new(Device(read_switches))),
    ];
    for (name, device) in devices {
        process.files().add_device(name, Arc::new(move || Ok(device.clone())));
    }
}
