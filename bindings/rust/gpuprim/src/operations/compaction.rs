use crate::{Element, IntoView, Operation, Queue, Scalar, sys};

/// Which items compaction keeps. Integer keys compare exactly; for others the number is rounded to their type.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Select {
  /// The keys are bytes, and any that is not zero selects.
  Flags,
  /// The keys are bytes of eight items each, lowest bit first.
  Bits {
    /// The bit of item 0.
    offset: usize,
    /// The number of items.
    count: usize,
  },
  /// key == number
  Equal(Scalar),
  /// key != number
  NotEqual(Scalar),
  /// key < number
  Less(Scalar),
  /// key <= number
  LessEqual(Scalar),
  /// key > number
  Greater(Scalar),
  /// key >= number
  GreaterEqual(Scalar),
  /// first <= key <= second
  InRange(Scalar, Scalar),
  /// key & number != 0
  AnyBits(Scalar),
}

/// From [`Queue::compact`].
pub type Compact<'a> = Operation<'a, sys::gpuprim_compact_args>;
/// From [`Queue::partition`].
pub type Partition<'a> = Operation<'a, sys::gpuprim_partition_args>;
/// From [`Queue::scan`].
pub type Scan<'a> = Operation<'a, sys::gpuprim_scan_args>;

impl Queue {
  /// Counts the selected items, and writes their indices or values, in order, if asked to.
  ///
  /// ```
  /// # use gpuprim::*;
  /// # let queue = Queue::new(Device::Host)?;
  /// let prices = queue.from_slice(&[4], &[5, 20, 7, 30])?;
  /// let (rows, count) = (queue.zeros::<u32>(&[4])?, queue.zeros(&[])?);
  /// queue.compact(&prices, Select::Greater(10.into()), &count).indices(&rows).run()?;
  /// assert_eq!((count.to_vec()?, rows.to_vec()?), (vec![2], vec![1, 3, 0, 0]));
  /// # Ok::<(), Error>(())
  /// ```
  pub fn compact<'a>(
    &'a self,
    keys: impl IntoView<'a>,
    select: Select,
    count: impl IntoView<'a, Element = i64>,
  ) -> Compact<'a> {
    let mut args = sized!(gpuprim_compact_args);
    (args.select, Scalar(args.comparand)) = match select {
      Select::Flags => (sys::GPUPRIM_SELECT_FLAGS, Scalar::default()),
      Select::Bits { offset, count } => {
        (args.bit_offset, args.bit_count) = (offset as i64, count as i64);
        (sys::GPUPRIM_SELECT_BITS, Scalar::default())
      }
      Select::Equal(number) => (sys::GPUPRIM_SELECT_EQUAL, number),
      Select::NotEqual(number) => (sys::GPUPRIM_SELECT_NOT_EQUAL, number),
      Select::Less(number) => (sys::GPUPRIM_SELECT_LESS, number),
      Select::LessEqual(number) => (sys::GPUPRIM_SELECT_LESS_EQUAL, number),
      Select::Greater(number) => (sys::GPUPRIM_SELECT_GREATER, number),
      Select::GreaterEqual(number) => (sys::GPUPRIM_SELECT_GREATER_EQUAL, number),
      Select::InRange(lower, upper) => {
        args.upper = upper.0;
        (sys::GPUPRIM_SELECT_IN_RANGE, lower)
      }
      Select::AnyBits(number) => (sys::GPUPRIM_SELECT_ANY_BITS, number),
    };
    Compact::new(self, sys::gpuprim_compact, args).bind(|args| &mut args.keys, keys).bind(|args| &mut args.count, count)
  }

  /// Groups indices by integer key, stably: bucket b is `indices[offsets[b]..offsets[b + 1]]`. Negative keys are
  /// dropped.
  pub fn partition<'a>(
    &'a self,
    keys: impl IntoView<'a>,
    indices: impl IntoView<'a>,
    offsets: impl IntoView<'a>,
  ) -> Partition<'a> {
    Partition::new(self, sys::gpuprim_partition, sized!(gpuprim_partition_args))
      .bind(|args| &mut args.keys, keys)
      .bind(|args| &mut args.out_indices, indices)
      .bind(|args| &mut args.out_offsets, offsets)
  }

  /// Running sums of 32- or 64-bit integers. `output` may be `input`.
  pub fn scan<'a>(&'a self, input: impl IntoView<'a>, output: impl IntoView<'a>) -> Scan<'a> {
    Scan::new(self, sys::gpuprim_scan, sized!(gpuprim_scan_args))
      .bind(|args| &mut args.input, input)
      .bind(|args| &mut args.output, output)
  }
}

impl<'a> Compact<'a> {
  /// Writes the index of each item kept, as 32- or 64-bit integers.
  pub fn indices(self, output: impl IntoView<'a>) -> Self {
    self.bind(|args| &mut args.out_indices, output)
  }

  /// Writes `values[i]` for each item kept. `values` may be the keys.
  pub fn values<T: Element>(
    self,
    values: impl IntoView<'a, Element = T>,
    output: impl IntoView<'a, Element = T>,
  ) -> Self {
    self.bind(|args| &mut args.values, values).bind(|args| &mut args.out_values, output)
  }

  /// Adds this to every index written.
  pub fn index_base(mut self, base: i64) -> Self {
    self.args.index_base = base;
    self
  }

  flag! {
    /// Keeps what is not selected.
    invert = GPUPRIM_COMPACT_INVERT
  }
  flag! {
    /// Writes after the `count` items already there, and adds to it.
    append = GPUPRIM_COMPACT_APPEND
  }
  flag! {
    /// An output that is too small is no fault.
    truncate = GPUPRIM_COMPACT_TRUNCATE
  }
  length!();
}

impl<'a> Partition<'a> {
  length!();
}

impl Scan<'_> {
  flag! {
    /// Item i gets the sum of the items before it. The output may have one more element, for the total.
    exclusive = GPUPRIM_SCAN_EXCLUSIVE
  }
}
