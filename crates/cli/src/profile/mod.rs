//! `clarify profile`: lists, shows and captures the descriptions of devices.

mod installed;

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, Subcommand};
use clarify_front::{DeviceInfo, Profile, read_clinfo};
use clarify_report::text::{decode, printable};

use crate::destination::Destination;
use crate::inputs::Inputs;
use crate::output::write_table;
use crate::project;

/// List, show or capture the devices that kernels are judged for
#[derive(Args)]
pub struct Profiles {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// List the profiles that come with Clarify
    List,
    /// Print a profile as a file, which may be edited and given to --profile
    Show {
        /// A name from `clarify profile list`, or a file
        profile: String,
    },
    Capture(Capture),
}

/// Make a profile from an installed driver, or from the output of `clinfo`
#[derive(Args)]
struct Capture {
    /// A file that holds the output of `clinfo`, or - for standard input [default: the installed drivers]
    clinfo: Option<PathBuf>,

    /// Which device, if there are several: its number, from 0, or a part of its name
    #[arg(long)]
    device: Option<String>,

    /// The profile's name in reports [default: the device's]
    #[arg(long)]
    name: Option<String>,

    /// Write the profile to FILE rather than to standard output
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Profiles {
    pub fn execute(self) -> Result<u8> {
        match self.action {
            Action::List => list()?,
            Action::Show { profile } => io::stdout().write_all(project::profile(&profile)?.to_toml()?.as_bytes())?,
            Action::Capture(capture) => capture.execute()?,
        }
        Ok(0)
    }
}

fn list() -> io::Result<()> {
    let heading = ["profile", "OpenCL", "OpenCL C", "features", "extensions", "local memory"].map(String::from);
    let rows = Profile::names().filter_map(|name| Profile::named(&name)).map(|profile| {
        vec![
            profile.name,
            profile.version.to_string(),
            profile.languages.iter().map(ToString::to_string).collect::<Vec<_>>().join(" "),
            profile.features.len().to_string(),
            profile.extensions.len().to_string(),
            format!("{} KiB", profile.limits.local_memory >> 10),
        ]
    });
    write_table([heading.to_vec()].into_iter().chain(rows), &mut io::stdout())
}

impl Capture {
    fn execute(self) -> Result<()> {
        let mut inputs = Inputs::default();
        inputs.add("the description to read", self.clinfo.iter().chain([&"/dev/stdin".into()]));
        let file = self.output.as_deref().map(|path| Destination::open(path, "profile", &inputs)).transpose()?;
        let devices = match &self.clinfo {
            Some(path) => described_in(path).with_context(|| format!("cannot use {}", path.display()))?,
            None => installed::devices()?,
        };
        let device = choose(devices, self.device.as_deref())?;
        let mut profile = Profile::from_device(&device)?;
        profile.validate().with_context(|| format!("cannot capture `{}`", device.name))?;
        profile.name = self.name.unwrap_or(profile.name);
        let origin = printable(&format!("{}, {}", device.name, device.version));
        let text = format!("# {origin}\n{}", profile.to_toml()?);
        match file {
            Some(file) => file.write(|mut file| file.write_all(text.as_bytes())),
            None => Ok(io::stdout().write_all(text.as_bytes())?),
        }
    }
}

fn described_in(path: &Path) -> Result<Vec<Result<DeviceInfo>>> {
    let mut bytes = Vec::new();
    if path == "-" {
        io::stdin().read_to_end(&mut bytes)?;
    } else {
        bytes = fs::read(path)?;
    }
    Ok(read_clinfo(&decode(&bytes))?.into_iter().map(|device| Ok(device?)).collect())
}

fn choose(mut devices: Vec<Result<DeviceInfo>>, wanted: Option<&str>) -> Result<DeviceInfo> {
    let name = |device: &Result<DeviceInfo>| device.as_ref().map_or_else(ToString::to_string, |it| it.name.clone());
    let names: Vec<_> = devices.iter().map(name).collect();
    let wanted = wanted.unwrap_or_default().to_lowercase();
    let matching: Vec<_> = match wanted.parse() {
        Ok(number) if number < names.len() => vec![number],
        _ => (0..names.len()).filter(|&number| names[number].to_lowercase().contains(&wanted)).collect(),
    };
    if let [number] = matching[..] {
        return devices.swap_remove(number);
    }
    let list: Vec<_> = names.iter().enumerate().map(|(number, name)| format!("  {number}  {name}")).collect();
    bail!("choose one of these with `--device NUMBER`:\n{}", list.join("\n"))
}
