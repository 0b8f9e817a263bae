//! Trophies. A title reports events, and those unlock the trophies that its package defines.

mod cabinet;
mod events;
mod package;
mod progress;
mod queries;

use std::sync::Arc;

use setebos_abi::{Ptr, SceError, SceResult, export, word};
use setebos_kernel::{Handles, library_state};
use setebos_saves::Slot;

pub use self::cabinet::{Cabinet, Exhibit, Grade, SLOT};
use self::package::Set;
use crate::user_service::UserId;
use crate::{save_data, write};

word! {
    /// A context or a handle.
    struct Id(u32);
}

/// One user's trophies of one set.
struct Context {
    set: Set,
    slot: Option<Slot>,
}

/// A handle is only for aborting a call, so it holds nothing.
#[derive(Default)]
struct Contexts(Handles<Option<Context>>);

library_state!(Contexts);

impl Contexts {
    fn with<R>(&self, id: Id, invalid: SceError, work: impl FnOnce(&Set, &Slot) -> SceResult<R>) -> SceResult<R> {
        match &*self.0.get(id.0).ok_or(invalid)? {
            Some(Context { set, slot: Some(slot) }) => work(set, slot),
            _ => Err(invalid),
        }
    }

    fn create(&self, out: Ptr<Id>, invalid: SceError, context: Option<(UserId, u32)>) -> SceResult {
        out.host(1).map_err(|_| invalid)?;
        let context = context.map(|(user, label)| {
            let name = if label == 0 { SLOT.into() } else { format!("{SLOT}{label}") };
            Context { set: Set::load(label), slot: save_data::slot(user, Ptr::NULL, name.as_bytes()).ok() }
        });
        write(out, Id(self.0.insert(Arc::new(context))), invalid)
    }
}

/// Declares the contexts and handles that both libraries have.
macro_rules! contexts {
    ($library:literal $invalid:path: $create_context:ident $create_handle:ident $register:ident $abort:literal
        $destroy_context:ident $destroy_handle:literal) => {
        #[export(library = $library)]
        fn $create_context(all: &Contexts, out: Ptr<Id>, user: UserId, label: u32, _options: u64) -> SceResult {
            all.create(out, $invalid, Some((user, label)))
        }

        #[export(library = $library)]
        fn $create_handle(all: &Contexts, out: Ptr<Id>) -> SceResult {
            all.create(out, $invalid, None)
        }

        /// Nothing takes long enough to be aborted.
        #[export(library = $library, also = $abort)]
        fn $register(all: &Contexts, id: Id) -> SceResult {
            all.0.get(id.0).map(drop).ok_or($invalid)
        }

        #[export(library = $library, also = $destroy_handle)]
        fn $destroy_context(all: &Contexts, id: Id) -> SceResult {
            all.0.remove(id.0).map(drop).ok_or($invalid)
        }
    };
}

contexts!("libSceNpUniversalDataSystem" events::INVALID_ARGUMENT: sceNpUniversalDataSystemCreateContext
    sceNpUniversalDataSystemCreateHandle sceNpUniversalDataSystemRegisterContext "sceNpUniversalDataSystemAbortHandle"
    sceNpUniversalDataSystemDestroyContext "sceNpUniversalDataSystemDestroyHandle");

contexts!("libSceNpTrophy2" queries::INVALID_ARGUMENT: sceNpTrophy2CreateContext sceNpTrophy2CreateHandle
    sceNpTrophy2RegisterContext "sceNpTrophy2AbortHandle" sceNpTrophy2DestroyContext "sceNpTrophy2DestroyHandle");
