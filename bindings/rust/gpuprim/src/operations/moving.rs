use crate::{Element, IntoView, Operation, Queue, sys};

/// From [`Queue::gather`].
pub type Gather<'a> = Operation<'a, sys::gpuprim_gather_args>;
/// From [`Queue::scatter`].
pub type Scatter<'a> = Operation<'a, sys::gpuprim_scatter_args>;
/// From [`Queue::tile_copy`].
pub type TileCopy<'a> = Operation<'a, sys::gpuprim_tile_copy_args>;

impl Queue {
  /// `rows[i] = table[indices[i]]`. A negative index skips its row.
  pub fn gather<'a, T: Element>(
    &'a self,
    table: impl IntoView<'a, Element = T>,
    indices: impl IntoView<'a>,
    rows: impl IntoView<'a, Element = T>,
  ) -> Gather<'a> {
    Gather::new(self, sys::gpuprim_gather, sized!(gpuprim_gather_args))
      .bind(|args| &mut args.table, table)
      .bind(|args| &mut args.indices, indices)
      .bind(|args| &mut args.rows, rows)
  }

  /// `table[indices[i]] = rows[i]`. A negative index skips its row, and of equal ones the last wins.
  pub fn scatter<'a, T: Element>(
    &'a self,
    rows: impl IntoView<'a, Element = T>,
    indices: impl IntoView<'a>,
    table: impl IntoView<'a, Element = T>,
  ) -> Scatter<'a> {
    Scatter::new(self, sys::gpuprim_scatter, sized!(gpuprim_scatter_args))
      .bind(|args| &mut args.rows, rows)
      .bind(|args| &mut args.indices, indices)
      .bind(|args| &mut args.table, table)
  }

  /// `destination[i] = source[origin + i]`, or 0 outside the source. It crops, pads, transposes and packs.
  pub fn tile_copy<'a, T: Element>(
    &'a self,
    source: impl IntoView<'a, Element = T>,
    destination: impl IntoView<'a, Element = T>,
  ) -> TileCopy<'a> {
    TileCopy::new(self, sys::gpuprim_tile_copy, sized!(gpuprim_tile_copy_args))
      .bind(|args| &mut args.source, source)
      .bind(|args| &mut args.destination, destination)
  }
}

impl<'a> Gather<'a> {
  length!();
}

impl<'a> Scatter<'a> {
  flag! {
    /// Promises that no index occurs twice, which is faster. If one does, its row gets a mixture.
    unique = GPUPRIM_SCATTER_UNIQUE
  }
  length!();
}

impl TileCopy<'_> {
  /// Where the window starts in the source, on each axis. The default is 0.
  pub fn origin(mut self, origin: &[i64]) -> Self {
    let rank = self.args.source.rank as usize;
    if origin.len() != rank {
      return self.refuse(format!("origin {origin:?} must have one entry for each of the source's {rank} axes"));
    }
    self.args.origin[..rank].copy_from_slice(origin);
    self
  }
}
