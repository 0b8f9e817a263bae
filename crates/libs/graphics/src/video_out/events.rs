//! The events of a port.

use std::sync::{Arc, Weak};

use setebos_abi::{GuestAddr, Out, Ptr, SceResult, export};
use setebos_kernel::{Clock, EqueueHandle, Event, EventFlags, EventKey, EventQueue, Filter, Process};

use super::{Handle, LIBRARY, errors};
use crate::hardware::Hardware;

/// What an event reports. The discriminant is its id.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Flip = 0,
    Vblank = 1,
    BeforeVblank = 2,
    OutputMode = 8,
}

impl Kind {
    fn key(self) -> EventKey {
        EventKey(Filter::VIDEO_OUT, self as u64)
    }
}

#[derive(Default)]
pub(super) struct Listeners(Vec<(Kind, Weak<EventQueue>)>);

impl Listeners {
    /// An event's data holds 48 bits of payload, a count of the reports merged into it, and 12 bits of the time.
    pub fn raise(&mut self, kind: Kind, payload: u64) {
        let data = |count: u64| (payload << 16 | count.min(15) << 12 | Clock::tsc() & 0xfff) as i64;
        let raise = |queue: Arc<EventQueue>| match kind {
            // A title may wait for each flip's argument, so none is merged away.
            Kind::Flip => queue.post(kind.key(), data(1)),
            _ => queue.trigger(kind.key(), |event| event.data = data((event.data as u64 >> 12 & 15) + 1)),
        };
        self.0.retain(|(wanted, queue)| *wanted != kind || queue.upgrade().is_some_and(|queue| raise(queue).is_ok()));
    }

    fn remove(&mut self, kind: Kind, queue: &Arc<EventQueue>) {
        self.0.retain(|(other_kind, other)| *other_kind != kind || other.as_ptr() != Arc::as_ptr(queue));
    }
}

fn add(
    process: &Process,
    hardware: &Hardware,
    queue: EqueueHandle,
    handle: Handle,
    kind: Kind,
    user_data: GuestAddr,
) -> SceResult {
    hardware.display.with(handle, |port| {
        let queue = process.equeues().get(queue).ok_or(errors::INVALID_EVENT_QUEUE)?;
        queue.add(kind.key(), EventFlags::CLEAR, user_data);
        port.listeners.remove(kind, &queue);
        port.listeners.0.push((kind, Arc::downgrade(&queue)));
        Ok(())
    })
}

fn delete(process: &Process, hardware: &Hardware, queue: EqueueHandle, handle: Handle, kind: Kind) -> SceResult {
    hardware.display.with(handle, |port| {
        let queue = process.equeues().get(queue).ok_or(errors::INVALID_EVENT_QUEUE)?;
        port.listeners.remove(kind, &queue);
        Ok(queue.delete(kind.key())?)
    })
}

macro_rules! events {
    ($($kind:ident: $add:ident, $delete:ident;)*) => {$(
        #[export]
        fn $add(process: &Process, hardware: &Hardware, queue: EqueueHandle, handle: Handle, user_data: GuestAddr) -> SceResult {
            add(process, hardware, queue, handle, Kind::$kind, user_data)
        }

        #[export]
        fn $delete(process: &Process, hardware: &Hardware, queue: EqueueHandle, handle: Handle) -> SceResult {
            delete(process, hardware, queue, handle, Kind::$kind)
        }
    )*};
}

events! {
    Flip: sceVideoOutAddFlipEvent, sceVideoOutDeleteFlipEvent;
    Vblank: sceVideoOutAddVblankEvent, sceVideoOutDeleteVblankEvent;
    BeforeVblank: sceVideoOutAddPreVblankStartEvent, sceVideoOutDeletePreVblankStartEvent;
    OutputMode: sceVideoOutAddOutputModeEvent, sceVideoOutDeleteOutputModeEvent;
}

fn read(event: Ptr<Event>) -> SceResult<Event> {
    Some(event.read().map_err(|_| errors::INVALID_ADDRESS)?)
        .filter(|it| it.filter == Filter::VIDEO_OUT)
        .ok_or(errors::INVALID_EVENT)
}

#[export]
fn sceVideoOutGetEventId(event: Ptr<Event>) -> SceResult<u32> {
    Ok(read(event)?.ident as u32)
}

/// A flip's argument, or the count of vertical blanks.
#[export]
fn sceVideoOutGetEventData(event: Ptr<Event>, data: Out<i64>) -> SceResult {
    data.write(read(event)?.data >> 16).map_err(|_| errors::INVALID_ADDRESS)
}

#[export]
fn sceVideoOutGetEventCount(event: Ptr<Event>) -> SceResult<u32> {
    Ok(read(event)?.data as u32 >> 12 & 15)
}
