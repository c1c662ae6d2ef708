//! The form of plain `clinfo`: `Device Name  NVIDIA H200`.

use super::Record;

/// The summary at the end, which names devices again.
const SUMMARY: &str = "NULL platform behavior";
const DEVICES: &str = "Number of devices";

/// Each label's query. One with no query only ends the answer before it.
const LABELS: &[(&str, &str)] = &[
    (SUMMARY, ""),
    (DEVICES, ""),
    ("Platform Name", ""),
    ("Device Name", "CL_DEVICE_NAME"),
    ("Device Vendor", ""),
    ("Device Version", "CL_DEVICE_VERSION"),
    ("Device OpenCL C Version", "CL_DEVICE_OPENCL_C_VERSION"),
    ("Device OpenCL C all versions", "CL_DEVICE_OPENCL_C_ALL_VERSIONS"),
    ("Device OpenCL C features", "CL_DEVICE_OPENCL_C_FEATURES"),
    ("Device C++ for OpenCL", ""),
    ("Device Type", "CL_DEVICE_TYPE"),
    ("Device Board Name", ""),
    ("Device Profile", "CL_DEVICE_PROFILE"),
    ("Max work group size", "CL_DEVICE_MAX_WORK_GROUP_SIZE"),
    ("Warp size (NV)", "CL_DEVICE_WARP_SIZE_NV"),
    ("Wavefront width (AMD)", "CL_DEVICE_WAVEFRONT_WIDTH_AMD"),
    ("Address bits", "CL_DEVICE_ADDRESS_BITS"),
    ("Coarse-grained buffer sharing", "CL_DEVICE_SVM_COARSE_GRAIN_BUFFER"),
    ("Fine-grained buffer sharing", "CL_DEVICE_SVM_FINE_GRAIN_BUFFER"),
    ("Fine-grained system sharing", "CL_DEVICE_SVM_FINE_GRAIN_SYSTEM"),
    ("Image support", "CL_DEVICE_IMAGE_SUPPORT"),
    ("Local memory size", "CL_DEVICE_LOCAL_MEM_SIZE"),
    ("Max number of constant args", "CL_DEVICE_MAX_CONSTANT_ARGS"),
    ("Max constant buffer size", "CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE"),
    ("Non-uniform work-groups", "CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT"),
    ("IL version", "CL_DEVICE_IL_VERSION"),
    ("Device Extensions", "CL_DEVICE_EXTENSIONS"),
];

/// A record runs from its label to the next that [`LABELS`] knows, so it may hold lines that are not its own.
pub fn records<'t>(words: &'t [&'t str]) -> impl Iterator<Item = Record<'t>> {
    let starts_with = |at: usize, label: &str| {
        label.split(' ').zip(at..).all(|(word, at)| words.get(at).is_some_and(|it| it.trim_start_matches('>') == word))
    };
    let label_at = |at| Some((at, *LABELS.iter().find(|(label, _)| starts_with(at, label))?));
    let mut labels = (0..words.len()).filter_map(label_at).peekable();
    let mut records = Vec::new();
    let mut in_summary = false;
    while let Some((at, (label, query))) = labels.next() {
        in_summary = label == SUMMARY || (in_summary && label != DEVICES);
        let end = labels.peek().map_or(words.len(), |&(next, _)| next);
        if !in_summary && !query.is_empty() {
            records.push((query, words.get(at + label.split(' ').count()..end).unwrap_or_default()));
        }
    }
    records.into_iter()
}
