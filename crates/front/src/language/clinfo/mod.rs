//! Reads what `clinfo` prints, with `--raw` or without.
//!
//! Both forms are read as words, wherever the lines break, so text that a mail program has wrapped or quoted reads as
//! the original does.

mod plain;
mod raw;

use std::collections::HashMap;
use std::str::FromStr;

use super::{DeviceInfo, DeviceType, Limits, Svm};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ClinfoError {
    #[error("it describes no device; it must be the output of `clinfo` or `clinfo --raw`")]
    NoDevice,
    #[error("`{query}` is missing or unreadable for the device `{device}`; has the text been cut short?")]
    Query { device: String, query: &'static str },
}

/// Each device in turn. One that cannot be read does not spoil the others.
pub fn read_clinfo(text: &str) -> Result<Vec<Result<DeviceInfo, ClinfoError>>, ClinfoError> {
    let words: Vec<_> = text.split_whitespace().filter(|word| !word.bytes().all(|byte| byte == b'>')).collect();
    let mut devices: Vec<Answers<'_>> = Vec::new();
    for (query, answer) in raw::records(&words).chain(plain::records(&words)) {
        if query == "CL_DEVICE_NAME" {
            devices.push(Answers::default());
        }
        // clinfo prints a query that failed in angle brackets.
        if let Some(device) = devices.last_mut().filter(|_| !answer.first().is_some_and(|word| word.starts_with('<'))) {
            device.0.entry(query).or_insert(answer);
        }
    }
    if devices.is_empty() { Err(ClinfoError::NoDevice) } else { Ok(devices.iter().map(Answers::device).collect()) }
}

/// A query's name, and words that start with its answer.
type Record<'t> = (&'t str, &'t [&'t str]);

#[derive(Default)]
struct Answers<'t>(HashMap<&'t str, &'t [&'t str]>);

impl Answers<'_> {
    fn device(&self) -> Result<DeviceInfo, ClinfoError> {
        let packed = |word: &str| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let features = self.words("CL_DEVICE_OPENCL_C_FEATURES").filter(|word| word.starts_with("__"));
        let sub_group_size = ["CL_DEVICE_WARP_SIZE_NV", "CL_DEVICE_WAVEFRONT_WIDTH_AMD"];
        Ok(DeviceInfo {
            name: self.text("CL_DEVICE_NAME")?,
            version: self.text("CL_DEVICE_VERSION")?,
            opencl_c_version: self.text("CL_DEVICE_OPENCL_C_VERSION").unwrap_or_default(),
            opencl_c_all_versions: self.words("CL_DEVICE_OPENCL_C_ALL_VERSIONS").filter_map(packed).collect(),
            opencl_c_features: features.map(str::to_owned).collect(),
            extensions: self.text("CL_DEVICE_EXTENSIONS")?,
            device_type: match self.text("CL_DEVICE_TYPE")? {
                bits if bits.contains("GPU") => DeviceType::Gpu,
                bits if bits.contains("CPU") => DeviceType::Cpu,
                _ => DeviceType::Accelerator,
            },
            profile: self.text("CL_DEVICE_PROFILE")?,
            image_support: self.flag("CL_DEVICE_IMAGE_SUPPORT")?,
            il_version: self.text("CL_DEVICE_IL_VERSION").unwrap_or_default(),
            limits: Limits {
                address_bits: self.number("CL_DEVICE_ADDRESS_BITS")?,
                local_memory: self.number("CL_DEVICE_LOCAL_MEM_SIZE")?,
                constant_arguments: self.number("CL_DEVICE_MAX_CONSTANT_ARGS")?,
                constant_buffer: self.number("CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE")?,
                work_group_size: self.number("CL_DEVICE_MAX_WORK_GROUP_SIZE")?,
                sub_group_size: sub_group_size
                    .into_iter()
                    .find_map(|query| self.number(query).ok())
                    .unwrap_or(Limits::DEFAULT_SUB_GROUP_SIZE),
                svm: self.svm(),
                non_uniform_work_groups: self.flag("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT") == Ok(true),
            },
        })
    }

    fn svm(&self) -> Svm {
        let has = |name| self.words("CL_DEVICE_SVM_CAPABILITIES").any(|it| it == name) || self.flag(name) == Ok(true);
        Svm::KINDS.into_iter().take_while(|(_, name)| has(*name)).last().map_or(Svm::None, |(kind, _)| kind)
    }

    /// `--raw` joins a name to its version with a colon.
    fn words(&self, query: &str) -> impl Iterator<Item = &str> {
        self.0.get(query).copied().unwrap_or_default().iter().flat_map(|word| word.split(':'))
    }

    fn flag(&self, query: &'static str) -> Result<bool, ClinfoError> {
        self.text(query).map(|answer| answer.starts_with("CL_TRUE") || answer.starts_with("Yes"))
    }

    fn text(&self, query: &'static str) -> Result<String, ClinfoError> {
        self.0.get(query).map(|words| words.join(" ")).ok_or_else(|| self.lack(query))
    }

    fn number<N: FromStr>(&self, query: &'static str) -> Result<N, ClinfoError> {
        self.0
            .get(query)
            .and_then(|words| words.first()?.trim_end_matches(',').parse().ok())
            .ok_or_else(|| self.lack(query))
    }

    fn lack(&self, query: &'static str) -> ClinfoError {
        let device = self.0.get("CL_DEVICE_NAME").map(|words| words.join(" ")).unwrap_or_default();
        ClinfoError::Query { device, query }
    }
}
