//! Finds the variant of a kernel that suits a launch, or has one compiled.

use std::sync::{Arc, OnceLock};

use clarify_guard::{Needs, Provision};
use clarify_launch::{Argument, Contents, Range};
use clarify_solver::{Bindings, Geometry, Memory};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::compile::{Draft, Linked, Specialisation, Tuning, Variant, Variants, aliases, argument_at, memory_of};
use crate::gang::{Estimate, LARGEST_SMALL_OBJECT};
use crate::layout::memory_map::OBJECT_ALIGN;
use crate::layout::partition::Partition;
use crate::tuner::{Class, Tuner, Vectorisation};
use crate::{LaunchError, Settings, compiler_thread, thread_count};

/// A kernel is compiled for this many exact local sizes. After that, one more variant serves many.
const MOST_EXACT_SIZES: usize = 3;
/// So many variants have just the checks that one launch needed. Each further one also has all of theirs.
const MOST_FITTED: usize = 3;
/// For fewer work-items than this, code with needless checks or without tuning is cheaper than compiling again.
const WORTH_BETTER_CODE: u64 = 1 << 14;
/// What a launch writes is no longer in any cache at its end, if it has this many work-items and bytes of buffers.
const STREAMED_ITEMS: u64 = 1 << 18;
const STREAMED_BYTES: u64 = 24 << 20;
/// Searching more of a shadow than this for each work-item may take longer than following it would.
const MOST_SEARCHED: u64 = 256;

/// Whether no bit is set at these addresses, which lie inside an argument's shadow.
pub type IsClear<'a> = &'a (dyn Fn(std::ops::Range<usize>) -> bool + Sync);

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub range: &'a Range,
    pub arguments: &'a [Argument],
    pub is_clear: IsClear<'a>,
    pub footprint: bool,
}

pub struct Choice {
    pub variant: Arc<Variant>,
    pub partition: Partition,
    /// What to tell the tuner afterwards.
    pub trial: Option<(Class, Vectorisation)>,
}

/// The variants of one specialisation differ in what they expect the arguments to hold, in tuning, and in what is proved.
type Family = Variants<(Vec<Contents>, Tuning), Arc<Variant>>;

/// Of one kernel.
#[derive(Default)]
pub struct Chooser {
    variants: FxHashMap<Specialisation, Family>,
    /// From its first draft.
    estimate: Option<Estimate>,
    pub tuner: Tuner,
}

/// A launch, with its work-groups and gangs settled.
struct Fitted<'a> {
    linked: &'a Arc<Linked>,
    settings: Settings,
    range: &'a Range,
    /// Those for the parameters.
    arguments: &'a [Argument],
    partition: Partition,
    fixed: Specialisation,
    is_clear: IsClear<'a>,
    /// For each argument: what the bytes that the launch may read hold. Any variant can tell which those are.
    contents_read: OnceLock<Vec<Contents>>,
}

impl Chooser {
    pub fn choose(
        &mut self,
        linked: &Arc<Linked>,
        request: Request,
        settings: Settings,
    ) -> Result<Choice, LaunchError> {
        let Request { range, .. } = request;
        let partition = |width| Partition::new(range, linked.sees_groups, width, thread_count());
        let only_way = match settings.width {
            _ if linked.sees_sub_groups => Some(Partition::in_sub_groups(range, linked.sub_group_size)),
            Some(width) => Some(partition(width)),
            None => linked.is_huge.then(|| partition(settings.usual_width()).for_any_size(settings.usual_width())),
        };
        if let Some(partition) = only_way {
            return self.variant(self.fit(linked, request, partition, settings), 1, None);
        }
        let (in_gangs, mut draft) = (self.fit(linked, request, partition(settings.usual_width()), settings), None);
        let estimate = match self.estimate {
            Some(estimate) => estimate,
            None => *self.estimate.insert(
                draft
                    .insert(compiler_thread::run(&linked.kernel.name, || Ok(in_gangs.draft(&Needs::default())))?)
                    .estimate(),
            ),
        };
        let class = Class::new(estimate.rank(&in_gangs.partition, range, linked.sees_groups, thread_count()), range);
        let way = self.tuner.choose(&class);
        let choice = match way {
            Vectorisation::Within => self.variant(self.fit(linked, request, partition(1), settings), 1, None),
            Vectorisation::Across(vectors) => self.variant(in_gangs, vectors, draft),
        }?;
        Ok(Choice { trial: choice.variant.code.is_good().then_some((class, way)), ..choice })
    }

    fn fit<'a>(
        &self,
        linked: &'a Arc<Linked>,
        request: Request<'a>,
        partition: Partition,
        settings: Settings,
    ) -> Fitted<'a> {
        let arguments = &request.arguments[..linked.kernel.params.len()];
        let mut fixed = specialisation(&partition, arguments, request.footprint);
        if !self.variants.contains_key(&fixed) {
            let sizes: FxHashSet<_> = self.variants.keys().filter_map(|other| other.arrangement.size).collect();
            fixed.arrangement.size.take_if(|size| sizes.len() >= MOST_EXACT_SIZES && !sizes.contains(size));
        }
        let Request { range, is_clear, .. } = request;
        Fitted { linked, settings, range, arguments, partition, fixed, is_clear, contents_read: OnceLock::new() }
    }

    fn variant(&mut self, launch: Fitted, vectors: u32, draft: Option<Draft>) -> Result<Choice, LaunchError> {
        let tuning = Tuning { vectors, streams: launch.overflows_caches() };
        let made = self.variants.entry(launch.fixed.clone()).or_default();
        let peers = || made.all().iter().filter(|variant| variant.tuning.vectors == vectors);
        let has_enough = peers().count() >= MOST_FITTED;
        let variant = match made.find(|variant| launch.is_suited_by(variant, tuning, has_enough)) {
            Some(variant) => variant,
            None => {
                let mut also = Needs::default();
                for provision in peers().filter_map(|variant| variant.provision.as_ref()) {
                    // A prover that has stopped proving asks for more than a new one would.
                    also.extend(launch.with_bindings(|launch| provision.needs(launch)));
                    also.extend(provision.provided.iter().filter(|_| has_enough));
                }
                made.make((launch.contents(), tuning), |_| {
                    let compile = || {
                        draft.unwrap_or_else(|| launch.draft(&also)).finish(tuning, launch.settings.start).map(Arc::new)
                    };
                    compiler_thread::run(&launch.linked.kernel.name, compile)
                })?
            }
        };
        Ok(Choice {
            partition: Partition { arrangement: variant.arrangement, ..launch.partition },
            variant,
            trial: None,
        })
    }
}

impl Fitted<'_> {
    fn contents(&self) -> Vec<Contents> {
        self.arguments.iter().map(Argument::contents).collect()
    }

    fn contents_read(&self, provision: Option<&Provision>, index: usize) -> Contents {
        let Some(provision) = provision.filter(|_| self.arguments[index].shadow().is_some()) else {
            return self.arguments[index].contents();
        };
        let of_argument = |(index, argument): (u32, &Argument)| {
            let input = argument.shadow().and_then(|_| self.with_bindings(|launch| provision.input(launch, index)));
            if input.is_some_and(|bytes| self.are_written(index, bytes)) {
                Contents::Written
            } else {
                argument.contents()
            }
        };
        self.contents_read.get_or_init(|| (0..).zip(self.arguments).map(of_argument).collect())[index]
    }

    /// Of a buffer with a shadow. The bytes are counted as the solver counts them.
    fn are_written(&self, index: u32, bytes: std::ops::Range<i64>) -> bool {
        let Some(shadow) = self.arguments[index as usize].buffer().and_then(|it| it.shadow) else { return false };
        let Memory { start, size, .. } = memory_of(self.arguments, &self.fixed.aliases, index as usize);
        let [first, end] = [bytes.start, bytes.end].map(|at| (at.max(0) as u64).saturating_sub(start).min(size));
        end - first <= self.range.work_items().saturating_mul(MOST_SEARCHED)
            && (self.is_clear)(shadow.bits + first as usize..shadow.bits + end as usize)
    }

    fn with_bindings<T>(&self, work: impl FnOnce(Bindings) -> T) -> T {
        let argument = |offset, ty| argument_at(self.linked, self.arguments, &self.fixed.aliases, offset, ty);
        let memory = |index: u32| memory_of(self.arguments, &self.fixed.aliases, index as usize);
        let geometry = Geometry::new(*self.range, self.partition.size);
        work(Bindings { geometry, argument: &argument, memory: &memory })
    }

    fn draft(&self, also: &Needs) -> Draft {
        let are_written = |index, bytes| self.are_written(index, bytes);
        self.with_bindings(|launch| {
            Draft::new(self.linked, &self.fixed, (&self.contents(), &are_written), (launch, also), self.settings)
        })
    }

    fn overflows_caches(&self) -> bool {
        let bytes: u64 = self.arguments.iter().filter_map(Argument::buffer).map(|buffer| buffer.size).sum();
        cfg!(target_arch = "x86_64") && self.range.work_items() >= STREAMED_ITEMS && bytes >= STREAMED_BYTES
    }

    fn is_suited_by(&self, variant: &Variant, tuning: Tuning, may_check_more: bool) -> bool {
        let may_be_slower = self.range.work_items() < WORTH_BETTER_CODE || variant.code.is_costly();
        let expects_enough = |(index, best): &(usize, std::ops::RangeInclusive<Contents>)| {
            let serves = |contents| best.contains(&contents) || contents < *best.start() && may_be_slower;
            may_be_slower && serves(self.arguments[*index].contents())
                || serves(self.contents_read(variant.provision.as_ref(), *index))
        };
        let checks_enough = |provision: &Provision| {
            let excess = self.with_bindings(|launch| provision.excess(launch));
            excess.is_some_and(|it| it == 0 || may_be_slower || may_check_more)
        };
        let streams = tuning.streams && variant.can_stream;
        variant.tuning.vectors == tuning.vectors
            && (variant.tuning.streams == streams || streams && may_be_slower)
            && variant.expects.iter().all(expects_enough)
            && variant.provision.as_ref().is_none_or(checks_enough)
    }
}

fn specialisation(partition: &Partition, arguments: &[Argument], footprint: bool) -> Specialisation {
    let mut modes = smallvec::SmallVec::new();
    let mut address_bits = 0;
    for argument in arguments {
        match argument {
            Argument::Image(image) => modes.push(image.format()),
            Argument::Sampler(flags) => modes.push(*flags),
            Argument::Buffer(buffer) => address_bits |= buffer.address as u64 + buffer.offset,
            Argument::Bytes(_) | Argument::Null | Argument::Local(_) => {}
        }
    }
    let pointer_align = [OBJECT_ALIGN, 16].into_iter().find(|&align| address_bits.is_multiple_of(align)).unwrap_or(1);
    let (arrangement, pointer_align) = (partition.arrangement, pointer_align as u32);
    let is_small = |argument: &Argument| match argument {
        Argument::Null => false,
        &Argument::Local(size) => size <= LARGEST_SMALL_OBJECT,
        other => other.buffer().is_none_or(|buffer| buffer.size <= LARGEST_SMALL_OBJECT),
    };
    let has_small_buffers = arguments.iter().all(is_small);
    Specialisation { arrangement, modes, pointer_align, has_small_buffers, aliases: aliases(arguments), footprint }
}
