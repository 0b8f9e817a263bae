//! Jobs: how they are written to a title's batch, in the room that they take on a console, and read back.

use setebos_abi::{Ambient, BadAddress, Ptr, SceResult, assert_size, export};
use setebos_kernel::Process;
use zerocopy::{FromBytes, Immutable, IntoBytes};

use super::instance::{Outcome, flag, status};
use super::{Ajm, INVALID_PARAMETER, Id, JOB_CREATION, LIBRARY};

/// The most that a job may read or write.
const MAX_BYTES: u64 = 256 << 20;
const DECODE: u64 = flag::STREAM | flag::MANY_FRAMES;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
pub struct Batch {
    start: Ptr<u8>,
    used: u64,
    size: u64,
    last_job: Ptr<u8>,
    its_caller: u64,
}

#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Buffer {
    start: Ptr<u8>,
    size: u64,
}

/// Its buffers follow it. A job with none has sixteen bytes of settings there.
#[derive(Clone, Copy, Default, FromBytes, IntoBytes, Immutable)]
#[repr(C)]
struct Job {
    size: u32,
    instance: Id,
    flags: u64,
    sideband: Ptr<u8>,
    sideband_size: u32,
    inputs: u16,
    outputs: u16,
}

assert_size!(Job, 32);

impl Job {
    fn new(instance: Id, flags: u64, sideband: Ptr<u8>, sideband_size: u64) -> Self {
        Self { instance, flags, sideband, sideband_size: sideband_size.min(1024) as u32, ..Self::default() }
    }

    fn append(self, batch: Ptr<Batch>, size: usize, rest: &[u8]) -> SceResult {
        let fields = batch.read().map_err(|_| INVALID_PARAMETER)?;
        let used = fields.used.checked_add(size as u64).filter(|&used| used <= fields.size).ok_or(JOB_CREATION)?;
        let (place, mut bytes) =
            (fields.start.at(fields.used), [Self { size: size as u32, ..self }.as_bytes(), rest].concat());
        bytes.resize(size, 0);
        place
            .write_slice(&bytes)
            .and(batch.write(Batch { used, last_job: place, ..fields }))
            .map_err(|_| INVALID_PARAMETER)
    }

    fn control(self, batch: Ptr<Batch>, settings: Ptr<u8>, size: u64) -> SceResult {
        self.append(
            batch,
            48,
            if size == 0 { &[] } else { settings.bytes(size.min(16)).map_err(|_| INVALID_PARAMETER)? },
        )
    }

    fn decode(self, batch: Ptr<Batch>, inputs: &[Buffer], outputs: &[Buffer]) -> SceResult {
        let (job, buffers) =
            (Self { inputs: inputs.len() as u16, outputs: outputs.len() as u16, ..self }, [inputs, outputs].concat());
        job.append(batch, size_of::<Self>() + buffers.as_bytes().len(), buffers.as_bytes())
    }

    fn run(self, all: &Ajm, rest: Ptr<Buffer>) -> Result<(), BadAddress> {
        let buffers = Vec::from_iter(rest.iter(u64::from(self.inputs) + u64::from(self.outputs))?);
        let (inputs, outputs) = buffers.split_at(self.inputs.into());
        let is_modest = buffers.iter().fold(0, |sum: u64, it| sum.saturating_add(it.size)) <= MAX_BYTES;
        let mut sideband = match all.instances.get(self.instance.0).filter(|_| is_modest) {
            // A coprocessor that does not exist is idle.
            _ if self.flags == flag::STATISTICS => Vec::new(),
            None => status::INVALID_PARAMETER.as_bytes().to_vec(),
            Some(instance) => {
                let mut instance = instance.lock();
                let outcome = match buffers.is_empty() {
                    true => instance.control(self.flags, rest.cast().read()?),
                    false => {
                        Self::transfer(inputs, outputs, |input, output| instance.decode(self.flags, input, output))?
                    }
                };
                instance.sideband(self.flags, outcome)
            }
        };
        sideband.resize(self.sideband_size as usize, 0);
        if self.sideband.is_null() { Ok(()) } else { self.sideband.write_slice(&sideband) }
    }

    /// Split buffers are joined for the decoder, since a frame may lie across two.
    fn transfer(
        inputs: &[Buffer],
        outputs: &[Buffer],
        decode: impl FnOnce(&[u8], &mut [u8]) -> Outcome,
    ) -> Result<Outcome, BadAddress> {
        let filled = |buffers: &[Buffer]| Vec::from_iter(buffers.iter().copied().filter(|it| it.size > 0));
        let (inputs, outputs) = (filled(inputs), filled(outputs));
        if let ([input], [output]) = (&inputs[..], &outputs[..]) {
            return Ok(decode(input.start.bytes(input.size)?, output.start.bytes_mut(output.size)?));
        }
        let input = inputs.iter().map(|it| it.start.bytes(it.size)).collect::<Result<Vec<_>, _>>()?.concat();
        let mut output = vec![0; outputs.iter().map(|it| it.size as usize).sum()];
        let outcome = decode(&input, &mut output);
        outputs.iter().try_fold(&output[..outcome.produced], |left, buffer| {
            let (part, left) = left.split_at(left.len().min(buffer.size as usize));
            buffer.start.write_slice(part).map(|()| left)
        })?;
        Ok(outcome)
    }
}

impl Batch {
    /// Fails with the first job that makes no sense.
    pub fn run(self, all: &Ajm) -> Result<(), Ptr<u8>> {
        let mut done = 0;
        while done < self.used {
            let place = self.start.at(done);
            let job = place.cast::<Job>().read().ok().filter(|job| job.size >= 48).ok_or(place)?;
            job.run(all, place.cast::<Job>().at(1).cast()).map_err(|_| place)?;
            done += u64::from(job.size);
        }
        Ok(())
    }
}

#[export]
fn sceAjmBatchInitialize(start: Ptr<u8>, size: u64, out: Ptr<Batch>) -> SceResult {
    start
        .host(size)
        .and(out.write(Batch { start, used: 0, size, last_job: Ptr::NULL, its_caller: 0 }))
        .map_err(|_| INVALID_PARAMETER)
}

#[export]
fn sceAjmBatchJobControl(
    batch: Ptr<Batch>,
    id: Id,
    flags: u64,
    settings: Ptr<u8>,
    size: u64,
    out: Ptr<u8>,
    room: u64,
) -> SceResult {
    let sets =
        if flags & (flag::GAPLESS | flag::INITIALIZE) == flag::GAPLESS && size > 0 { flag::SET_GAPLESS } else { 0 };
    Job::new(id, flags | sets, out, room).control(batch, settings, size)
}

#[export]
fn sceAjmBatchJobInitialize(batch: Ptr<Batch>, id: Id, settings: Ptr<u8>, size: u64, out: Ptr<u8>) -> SceResult {
    Job::new(id, flag::INITIALIZE, out, 8).control(batch, settings, size)
}

#[export]
fn sceAjmBatchJobClearContext(batch: Ptr<Batch>, id: Id, out: Ptr<u8>) -> SceResult {
    Job::new(id, flag::RESET, out, 8).append(batch, 48, &[])
}

#[export]
fn sceAjmBatchJobSetGaplessDecode(
    batch: Ptr<Batch>,
    id: Id,
    gapless: Ptr<u8>,
    restarts: i32,
    out: Ptr<u8>,
) -> SceResult {
    Job::new(id, flag::SET_GAPLESS | if restarts == 0 { 0 } else { flag::RESTART }, out, 8).control(batch, gapless, 8)
}

/// Declares the jobs that only ask, with the sizes of their answers.
macro_rules! questions {
    ($($name:ident: $flag:ident, $size:literal;)*) => {$(
        #[export]
        fn $name(batch: Ptr<Batch>, id: Id, out: Ptr<u8>) -> SceResult {
            Job::new(id, flag::$flag, out, $size).append(batch, 64, &[])
        }
    )*};
}

questions! {
    sceAjmBatchJobGetInfo: FORMAT, 32;
    sceAjmBatchJobGetGaplessDecode: GAPLESS, 16;
    sceAjmBatchJobGetResampleInfo: RESAMPLING, 48;
}

#[export]
fn sceAjmBatchJobGetCodecInfo(batch: Ptr<Batch>, id: Id, out: Ptr<u8>, room: u64) -> SceResult {
    Job::new(id, flag::CODEC, out, room).append(batch, 64, &[])
}

#[export]
fn sceAjmBatchJobGetStatistics(batch: Ptr<Batch>, _interval: f32, out: Ptr<u8>) -> SceResult {
    Job::new(Id(0), flag::STATISTICS, out, 48).append(batch, 88, &[])
}

#[export(also = "sceAjmBatchJobSetResampleParametersEx", partial = "only a ratio of 1 is followed")]
fn sceAjmBatchJobSetResampleParameters(batch: Ptr<Batch>, id: Id, ratio: f32, _flags: u32, out: Ptr<u8>) -> SceResult {
    if ratio != 1.0 {
        Process::get().warn("sound is not resampled", format_args!("a decoder was given the ratio {ratio}"));
    }
    Job::new(id, 0, out, 8).append(batch, 72, &[])
}

/// Declares a job that decodes: with the title's choice of flags and sideband, or else with fixed ones.
macro_rules! decodings {
    ($($name:ident $buffers:ident ($($flags:ident, $room:ident)?) => $job_flags:expr, $job_room:expr;)*) => {$(
        #[export]
        fn $name(
            batch: Ptr<Batch>, id: Id, $($flags: u64,)? input: Ptr<u8>, input_size: u64, output: Ptr<u8>, output_size: u64,
            out: Ptr<u8>, $($room: u64)?
        ) -> SceResult {
            Job::new(id, $job_flags, out, $job_room).decode(batch, &$buffers(input, input_size)?, &$buffers(output, output_size)?)
        }
    )*};
}

fn whole(start: Ptr<u8>, size: u64) -> SceResult<Vec<Buffer>> {
    Ok(vec![Buffer { start, size }])
}

fn split(list: Ptr<u8>, count: u64) -> SceResult<Vec<Buffer>> {
    match count {
        0 => Ok(vec![Buffer::default()]),
        _ => list
            .cast()
            .iter(count)
            .ok()
            .filter(|_| count <= u16::MAX.into())
            .map(Vec::from_iter)
            .ok_or(INVALID_PARAMETER),
    }
}

decodings! {
    sceAjmBatchJobDecode whole () => DECODE, 32;
    sceAjmBatchJobDecodeSingle whole () => flag::STREAM, 24;
    sceAjmBatchJobDecodeSplit split () => DECODE, 32;
    sceAjmBatchJobRun whole (flags, room) => flags, room;
    sceAjmBatchJobRunSplit split (flags, room) => flags, room;
}
