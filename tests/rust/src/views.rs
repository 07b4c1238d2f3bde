use gpuprim::{Queue, Result, View};

use crate::support::*;

cases! {
  Host: views_outside_the_buffer_are_refused, extreme_views_do_not_overflow;
  Both: random_views_select_what_a_list_of_coordinates_does, broadcasts_repeat_inputs_only;
}

fn packed(queue: &Queue, view: View<i32>) -> Result<Vec<i32>> {
  let copy = queue.zeros(view.shape())?;
  queue.tile_copy(view, &copy).run()?;
  copy.to_vec()
}

fn random_views_select_what_a_list_of_coordinates_does(queue: &Queue) -> Result<()> {
  let mut random = Random(1);
  let buffer = counting(queue, &[120])?;
  for _ in 0..100 {
    let mut view = buffer.view().reshape(&[4, 5, 6])?;
    let mut model: Vec<(Vec<usize>, i32)> = (0..120).map(|i| (vec![i / 30, i / 6 % 5, i % 6], i as i32)).collect();
    for _ in 0..4 {
      let rank = view.shape().len();
      let axis = random.below(rank);
      let size = view.shape()[axis];
      let start = random.below(size.max(1));
      match random.below(4) {
        0 => {
          let end = start + random.below(size - start + 1);
          view = view.slice(axis, start..end)?;
          model.retain(|(at, _)| (start..end).contains(&at[axis]));
          model.iter_mut().for_each(|(at, _)| at[axis] -= start);
        }
        1 => {
          let step = 1 + random.below(7);
          view = view.step_by(axis, step)?;
          model.retain(|(at, _)| at[axis] % step == 0);
          model.iter_mut().for_each(|(at, _)| at[axis] /= step);
        }
        2 if rank > 1 && size > 0 => {
          view = view.index(axis, start)?;
          model.retain_mut(|(at, _)| at.remove(axis) == start);
        }
        _ => {
          let other = random.below(rank);
          view = view.transpose(axis, other)?;
          model.iter_mut().for_each(|(at, _)| at.swap(axis, other));
        }
      }
    }
    model.sort();
    assert_eq!(packed(queue, view)?, model.iter().map(|&(_, value)| value).collect::<Vec<_>>(), "{view:?}");
  }
  Ok(())
}

fn broadcasts_repeat_inputs_only(queue: &Queue) -> Result<()> {
  let (column, whole) = (counting(queue, &[2, 1])?, counting(queue, &[2, 2, 2])?);
  let repeated = column.view().broadcast(&[2, 2, 2])?;
  assert_eq!(repeated.strides(), [0, 1, 0]);
  assert_eq!(packed(queue, repeated)?, [0, 0, 1, 1, 0, 0, 1, 1]);
  assert_refused(queue.tile_copy(&whole, repeated).run(), "destination");
  Ok(())
}

fn views_outside_the_buffer_are_refused(queue: &Queue) -> Result<()> {
  let buffer = counting(queue, &[2, 3])?;
  let view = buffer.view();
  assert_refused(view.slice(1, ..4), "0..4");
  assert_refused(view.slice(1, 4..), "4..3");
  assert_refused(view.slice(1, ..=usize::MAX), "must lie within");
  assert_refused(view.slice(2, ..), "axis is 2");
  assert_refused(view.index(0, 2), "must lie within");
  assert_refused(view.index(0, usize::MAX), "must lie within");
  assert_refused(view.step_by(0, 0), "step is 0");
  assert_refused(view.transpose(0, 2), "axis is 2");
  assert_refused(view.reshape(&[7]), "6 elements");
  assert_refused(view.reshape(&[(1 << 63) + 3, 2]), "overflows");
  assert_refused(view.transpose(0, 1)?.reshape(&[6]), "not contiguous");
  assert_refused(view.broadcast(&[4, 3]), "does not broadcast");
  assert_refused(view.broadcast(&[3]), "does not broadcast");
  assert_refused(view.slice(0, ..0)?.broadcast(&[1, 3]), "does not broadcast");
  Ok(())
}

fn extreme_views_do_not_overflow(queue: &Queue) -> Result<()> {
  let buffer = counting(queue, &[1, 1, 1, 1, 1, 1, 2, 3])?;
  assert_eq!(queue.read(buffer.view().step_by(6, usize::MAX)?.index(7, 2)?)?, [2]);
  let empty = buffer.view().slice(7, 3..)?.reshape(&[1 << 40, 0, 1 << 20])?;
  assert_eq!(queue.read(empty.index(0, 1 << 39)?)?, []);
  Ok(())
}
