//! What is run. The settings are those of `guest/benches/scenes`.

const TINY: &str = "width=160 height=90";
const STREAMING: &str = "texture_rate=64 shader_rate=20";

#[derive(Clone, Default)]
pub struct Case {
    pub name: String,
    pub settings: Vec<String>,
    /// Whether it runs at 60 Hz with the driver's own cache off, as a player first meets it.
    pub is_played: bool,
    /// Whether it finds the caches of the case before it.
    pub is_repeat: bool,
    /// Whether its host memory is sampled, which disturbs its times.
    pub is_weighed: bool,
    pub budget_mib: Option<u32>,
}

impl Case {
    /// The last value that a setting is given.
    pub fn setting(&self, name: &str) -> Option<usize> {
        self.settings.iter().rev().find_map(|it| it.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
    }
}

fn case(name: &str, settings: &[&str]) -> Case {
    let settings = ["warm=60 frames=180"].iter().chain(settings).flat_map(|it| it.split_whitespace());
    Case { name: name.to_owned(), settings: settings.map(str::to_owned).collect(), ..Case::default() }
}

pub fn all() -> Vec<Case> {
    let scenes = [
        ("sprites-250", "sprites=250"),
        ("sprites-2500", "sprites=2500"),
        ("world", ""),
        ("streaming", STREAMING),
        ("read-back", "reads_back=1"),
    ];
    let sizes = [("4k", ""), ("tiny", TINY)];
    let plain = sizes
        .into_iter()
        .flat_map(|(prefix, size)| scenes.map(|(name, settings)| case(&format!("{prefix}-{name}"), &[size, settings])));
    let played = |name: &str| Case { is_played: true, ..case(name, &[STREAMING, "frames=360"]) };
    let others = [
        case("draws-500", &[TINY, "draws=500 frames=600"]),
        case("draws-50000", &[TINY, "draws=50000 warm=10 frames=20"]),
        played("played-first"),
        Case { is_repeat: true, ..played("played-second") },
        Case { is_weighed: true, ..case("memory-world", &[]) },
        Case { is_weighed: true, ..case("memory-20000", &[TINY, "draws=100 texture_rate=16 frames=20000"]) },
        // With its targets, these are as many as the 12 GiB of direct memory hold.
        Case { budget_mib: Some(8 << 10), ..case("budget", &[STREAMING, "assets=11776 frames=360"]) },
    ];
    plain.chain(others).collect()
}
