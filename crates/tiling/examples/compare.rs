//! Compares the layouts with tables of addresses from AMD's addrlib: `compare FILE.tsv...`.
//!
//! A table's name says what it describes (`htile`, `cmask`, `dcc`, or else surfaces), and its header names its columns.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use setebos_tiling::{Element, Layout, MetadataKind, MetadataLayout, Surface, TileMode};

fn matches(name: &str, row: &HashMap<&str, u64>) -> Option<bool> {
    let get = |column: &str| row.get(column).map(|&value| value as u32);
    let flat = Surface::flat(TileMode::from_field(get("mode")?)?, get("element_bytes")?, get("width")?, get("height")?);
    let surface = Surface {
        volume: get("dim")? == 3,
        depth: get("depth")?,
        levels: get("mips")?,
        samples: get("samples")?,
        ..flat
    };
    let layout = Layout::new(surface).ok()?;
    let kind = match name.split(['-', '.']).next()? {
        "htile" => MetadataKind::Htile,
        "cmask" => MetadataKind::Cmask,
        "dcc" => MetadataKind::Dcc { pipe_aligned: get("pipe_aligned")? == 1 },
        _ => {
            let element =
                Element { x: get("x")?, y: get("y")?, z: get("z")?, level: get("mip")?, sample: get("sample")? };
            return Some((layout.offset(element)?, layout.total_bytes()) == (row["offset"], row["total_bytes"]));
        }
    };
    let metadata = MetadataLayout::new(kind, &layout);
    let place = match get("mip") {
        Some(level) => {
            metadata.range(level, 0)?.start == row["mip_offset"]
                && metadata.block_size() == [get("block_width")?, get("block_height")?]
                && metadata.layer_bytes() == row["slice_bytes"]
        }
        None => metadata.entry(get("x")?, get("y")?, get("z")?)? == (row["offset"], get("bit")?),
    };
    Some(place && metadata.total_bytes() == row["total_bytes"])
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut rows, mut wrong) = (0, 0);
    for path in std::env::args().skip(1) {
        let name = Path::new(&path).file_name().unwrap_or_default().to_string_lossy();
        let text = std::fs::read_to_string(&path)?;
        let header = text.lines().next().unwrap_or_default();
        for line in text.lines().skip(1) {
            let values = line.split('\t').map(str::parse).collect::<Result<Vec<u64>, _>>()?;
            rows += 1;
            if matches(&name, &header.split('\t').zip(values).collect()) != Some(true) {
                wrong += 1;
                println!("{name}: {line}");
            }
        }
    }
    println!("{} of {rows} rows match", rows - wrong);
    if wrong == 0 && rows > 0 { Ok(()) } else { Err("the layouts differ".into()) }
}
