use crate::layout::MAX_RANK;
use crate::{IntoView, Operation, Queue, sys};

/// What a reduction computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[repr(i32)]
pub enum Op {
  /// Σx
  Sum = sys::GPUPRIM_OP_SUM,
  /// Πx
  Product = sys::GPUPRIM_OP_PRODUCT,
  /// The least item.
  Min = sys::GPUPRIM_OP_MIN,
  /// The greatest item.
  Max = sys::GPUPRIM_OP_MAX,
  /// The lowest index of the least item. The optional `second` gets its value.
  Argmin = sys::GPUPRIM_OP_ARGMIN,
  /// The lowest index of the greatest item. The optional `second` gets its value.
  Argmax = sys::GPUPRIM_OP_ARGMAX,
  /// Σx / n
  Mean = sys::GPUPRIM_OP_MEAN,
  /// Σ(x - mean)² / (n - correction)
  Variance = sys::GPUPRIM_OP_VARIANCE,
  /// Σx²
  SumOfSquares = sys::GPUPRIM_OP_SUM_OF_SQUARES,
  /// How many items are not zero.
  CountNonzero = sys::GPUPRIM_OP_COUNT_NONZERO,
  /// ln Σeˣ
  LogSumExp = sys::GPUPRIM_OP_LOGSUMEXP,
  /// The minimum, and the maximum in `second`.
  MinMax = sys::GPUPRIM_OP_MIN_MAX,
  /// The mean, and the variance in `second`.
  MeanVariance = sys::GPUPRIM_OP_MEAN_VARIANCE,
}

/// From [`Queue::reduce`].
pub type Reduce<'a> = Operation<'a, sys::gpuprim_reduce_args>;
/// From [`Queue::segmented_reduce`].
pub type SegmentedReduce<'a> = Operation<'a, sys::gpuprim_segmented_reduce_args>;
/// From [`Queue::rescaled_reduce`].
pub type RescaledReduce<'a> = Operation<'a, sys::gpuprim_rescaled_reduce_args>;
/// From [`Queue::softmax`].
pub type Softmax<'a> = Operation<'a, sys::gpuprim_softmax_args>;

impl Queue {
  /// Reduces all axes, or those given. `output` has the input's shape, with the reduced axes left out or of size 1.
  ///
  /// ```
  /// # use gpuprim::*;
  /// # let queue = Queue::new(Device::Host)?;
  /// let logits = queue.from_slice(&[2, 3], &[0.5_f32, 2.0, 1.0, 3.0, 0.0, 3.0])?;
  /// let tokens = queue.zeros::<i64>(&[2])?;
  /// queue.reduce(Op::Argmax, &logits, &tokens).axes(&[1]).run()?;
  /// assert_eq!(tokens.to_vec()?, [1, 0]);
  /// # Ok::<(), Error>(())
  /// ```
  pub fn reduce<'a>(&'a self, op: Op, input: impl IntoView<'a>, output: impl IntoView<'a>) -> Reduce<'a> {
    Reduce::new(self, sys::gpuprim_reduce, sized!(gpuprim_reduce_args, op: op as i32))
      .bind(|args| &mut args.input, input)
      .bind(|args| &mut args.output, output)
  }

  /// `output[s]` is the reduction of `input[offsets[s]..offsets[s + 1]]`.
  pub fn segmented_reduce<'a>(
    &'a self,
    op: Op,
    input: impl IntoView<'a>,
    offsets: impl IntoView<'a>,
    output: impl IntoView<'a>,
  ) -> SegmentedReduce<'a> {
    SegmentedReduce::new(self, sys::gpuprim_segmented_reduce, sized!(gpuprim_segmented_reduce_args, op: op as i32))
      .bind(|args| &mut args.input, input)
      .bind(|args| &mut args.offsets, offsets)
      .bind(|args| &mut args.output, output)
  }

  /// `anchor` = max x and, if asked for, sums of exponentials relative to it: a state that can be merged later.
  pub fn rescaled_reduce<'a>(&'a self, x: impl IntoView<'a>, anchor: impl IntoView<'a>) -> RescaledReduce<'a> {
    RescaledReduce::new(self, sys::gpuprim_rescaled_reduce, sized!(gpuprim_rescaled_reduce_args))
      .bind(|args| &mut args.x, x)
      .bind(|args| &mut args.anchor, anchor)
  }

  /// Softmax along one axis, by default the last. `output` may be `input`.
  pub fn softmax<'a>(&'a self, input: impl IntoView<'a>, output: impl IntoView<'a>) -> Softmax<'a> {
    Softmax::new(self, sys::gpuprim_softmax, sized!(gpuprim_softmax_args))
      .bind(|args| &mut args.input, input)
      .bind(|args| &mut args.output, output)
  }
}

impl<Args> Operation<'_, Args> {
  // An empty mask would mean the default.
  fn with_axes(mut self, mask: impl FnOnce(&mut Args) -> &mut u32, axes: &[usize]) -> Self {
    if axes.is_empty() || axes.iter().any(|&axis| axis >= MAX_RANK) {
      return self.refuse(format!("axes is {axes:?}; name at least one, each below the input's rank"));
    }
    *mask(&mut self.args) = axes.iter().fold(0, |bits, axis| bits | (1 << axis));
    self
  }
}

macro_rules! reduction_flags {
  () => {
    flag! {
      /// Leaves NaNs out instead of propagating them.
      skip_nan = GPUPRIM_REDUCE_SKIP_NAN
    }
    flag! {
      /// Combines the result with what the outputs hold.
      accumulate = GPUPRIM_REDUCE_ACCUMULATE
    }
  };
}

macro_rules! operator_arguments {
  () => {
    optional! {
      /// The output for an operator's second result.
      second
    }

    /// A variance divides by the count minus this. The default is 0.
    pub fn correction(mut self, correction: f64) -> Self {
      self.args.correction = correction;
      self
    }
  };
}

impl<'a> Reduce<'a> {
  /// Reduces only these axes.
  pub fn axes(self, axes: &[usize]) -> Self {
    self.with_axes(|args| &mut args.axes, axes)
  }

  operator_arguments!();
  reduction_flags!();
  length!();
}

impl<'a> SegmentedReduce<'a> {
  operator_arguments!();
  reduction_flags!();
}

impl<'a> RescaledReduce<'a> {
  /// Reduces only these axes.
  pub fn axes(self, axes: &[usize]) -> Self {
    self.with_axes(|args| &mut args.axes, axes)
  }

  /// Writes Σ weights · base^(x - anchor) to `sum`. It may be called up to four times.
  pub fn weighted_sum(self, weights: impl IntoView<'a>, sum: impl IntoView<'a>) -> Self {
    match self.args.weights.iter().position(|tensor| tensor.dtype == sys::GPUPRIM_DTYPE_NONE) {
      Some(free) => self.bind(|args| &mut args.weights[free], weights).bind(|args| &mut args.weighted_sums[free], sum),
      None => self.refuse(format!("there are over {} weighted sums; use another call", sys::GPUPRIM_MAX_WEIGHTS)),
    }
  }

  /// The base of the exponentials, above 1. The default is e.
  pub fn base(mut self, base: f64) -> Self {
    self.args.base = base;
    self
  }

  optional! {
    /// The output for Σ base^(x - anchor).
    sum
  }
  reduction_flags!();
  length!();
}

impl<'a> Softmax<'a> {
  /// Works along this axis.
  pub fn axis(self, axis: usize) -> Self {
    self.with_axes(|args| &mut args.axes, &[axis])
  }

  /// Multiplies the input by this first.
  pub fn scale(mut self, scale: f64) -> Self {
    self.args.flags |= sys::GPUPRIM_SOFTMAX_SCALE_GIVEN as u32;
    self.args.scale = scale;
    self
  }

  flag! {
    /// Gives log-softmax.
    log = GPUPRIM_SOFTMAX_LOG
  }
  flag! {
    /// A row of nothing but -inf gives probabilities of 0, not NaN.
    zero_masked = GPUPRIM_SOFTMAX_ZERO_MASKED
  }
  length!();
}
