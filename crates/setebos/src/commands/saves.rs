//! `setebos saves`.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use serde::Serialize;
use setebos_emulator::Home;
use setebos_saves::{Description, Slot, SlotId};

use crate::output;

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Where saves, settings, caches and logs are
    /// [default: setebos-data beside the program, or the system's usual folders]
    #[arg(long, value_name = "DIR", global = true)]
    home: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Lists the saves
    List {
        /// Only those of these titles
        #[arg(value_name = "TITLE_ID")]
        titles: Vec<String>,
    },
    /// Writes saves to a new ZIP file
    Export {
        #[arg(value_name = "FILE.zip")]
        archive: PathBuf,
        /// Only those of these titles
        #[arg(value_name = "TITLE_ID")]
        titles: Vec<String>,
    },
    /// Reads an exported file, or PS5PCEM's savedata folder. A save that is replaced is kept beside the new one
    Import { path: PathBuf },
}

#[derive(Serialize)]
struct Row {
    title_id: String,
    user: u8,
    slot: String,
    #[serde(flatten)]
    description: Description,
    /// Why the save cannot be read.
    #[serde(skip_serializing_if = "Option::is_none")]
    damage: Option<String>,
}

impl Row {
    /// A slot that was never committed has none.
    fn of(slot: &Slot) -> Option<Self> {
        let (description, damage) = match slot.current() {
            Ok(version) => (version?.description, None),
            Err(error) => (Description::default(), Some(error.to_string())),
        };
        let SlotId { title, user, name } = &slot.id;
        Some(Self {
            title_id: title.clone(),
            user: *user,
            slot: String::from_utf8_lossy(name).into(),
            description,
            damage,
        })
    }
}

/// Each action prints the saves that it dealt with.
pub fn run(args: Args) -> Result<ExitCode> {
    let store = args.home.as_deref().map(Home::at).unwrap_or_default().saves();
    let chosen = |titles: &[String]| -> Result<Vec<Slot>> {
        let is_chosen =
            |slot: &Slot| titles.is_empty() || titles.iter().any(|id| id.eq_ignore_ascii_case(&slot.id.title));
        Ok(store.slots()?.into_iter().filter(is_chosen).collect())
    };
    let slots_of = |ids: Vec<SlotId>| ids.into_iter().map(|id| store.slot(id)).collect();
    let slots: Vec<Slot> = match args.action {
        Action::List { titles } => chosen(&titles)?,
        Action::Export { archive, titles } => slots_of(store.export(&chosen(&titles)?, &archive)?),
        Action::Import { path } => slots_of(store.import(&path)?),
    };
    let rows: Vec<Row> = slots.iter().filter_map(Row::of).collect();
    output::print(&rows, args.json, |rows, out| {
        rows.iter().try_for_each(|Row { title_id, user, slot, description, damage }| {
            let (size, text) = (description.bytes.div_ceil(1024), damage.as_ref().unwrap_or(&description.title));
            let [title_id, slot, text] = [title_id, slot, text].map(|text| output::plain(text));
            writeln!(out, "{title_id}  user {user}  {slot:31}  {size:7} KiB  {text}")
        })
    })?;
    Ok(ExitCode::SUCCESS)
}
