//! Every argument of GEMM, compaction and the moving operations reaches the library. Its own tests go deeper.

use gpuprim::{Activation, Bf16, ErrorKind, F16, Queue, Result, Select};

use crate::support::*;

cases! {
  Both: gemm_scales_and_adds, gemm_activations, gemm_of_16_bit_numbers, gemm_groups_and_lengths, compact_selections,
    compact_keeps_64_bit_numbers_exact, compact_outputs, partition, scan, gather, scatter, tile_copy;
}

fn gemm_scales_and_adds(queue: &Queue) -> Result<()> {
  let a = queue.from_slice(&[2, 2], &[1.0_f32, 2.0, 3.0, 4.0])?;
  let (bias, d) = (vector(queue, &[100.0_f32, 200.0])?, queue.zeros::<f32>(&[2, 2])?);
  queue.gemm(&a, a.view().transpose(0, 1)?, &d).run()?;
  assert_eq!(d.to_vec()?, [5.0, 11.0, 11.0, 25.0]);
  queue.gemm(&a, &a, &d).alpha(2.0).plus(-1.0, &d).bias(&bias).run()?;
  assert_eq!(d.to_vec()?, [109.0, 209.0, 119.0, 219.0]);
  queue.gemm(&a, &a, &d).alpha(0.0).run()?;
  assert_eq!(d.to_vec()?, [0.0; 4]);
  Ok(())
}

fn gemm_activations(queue: &Queue) -> Result<()> {
  let (a, b) = (queue.from_slice(&[2, 1], &[-1.0_f32, 2.0])?, queue.from_slice(&[1, 1], &[1.0])?);
  let d = queue.zeros(&[2, 1])?;
  for (activation, expected) in [
    (Activation::None, [-1.0, 2.0]),
    (Activation::Relu, [0.0, 2.0]),
    (Activation::Gelu, [-0.158_655_3, 1.954_499_7]),
    (Activation::Silu, [-0.268_941_4, 1.761_594_2]),
  ] {
    queue.gemm(&a, &b, &d).activation(activation).run()?;
    assert_close(&d.to_vec()?, &expected);
  }
  Ok(())
}

fn gemm_of_16_bit_numbers(queue: &Queue) -> Result<()> {
  let (three, product) = (queue.from_slice(&[1, 1], &[Bf16(0x4040)])?, queue.zeros::<Bf16>(&[1, 1])?);
  queue.gemm(&three, &three, &product).run()?;
  assert_eq!(product.to_vec()?, [Bf16(0x4110)]);
  let (three, product) = (queue.from_slice(&[1, 1], &[F16(0x4200)])?, queue.zeros::<F16>(&[1, 1])?);
  queue.gemm(&three, &three, &product).run()?;
  assert_eq!(product.to_vec()?, [F16(0x4880)]);
  Ok(())
}

fn gemm_groups_and_lengths(queue: &Queue) -> Result<()> {
  let a = queue.from_slice(&[3, 1], &[1.0_f32, 2.0, 3.0])?;
  let (b, d) = (queue.from_slice(&[3, 1, 1], &[10.0, 20.0, 30.0])?, queue.zeros::<f32>(&[3, 1])?);
  queue.gemm(&a, &b, &d).group_offsets(&vector(queue, &[0, 1, 1, 3])?).run()?;
  assert_eq!(d.to_vec()?, [10.0, 60.0, 90.0]);
  queue.gemm(&a, b.view().index(0, 1)?, &d).length(&vector(queue, &[2])?).run()?;
  assert_eq!(d.to_vec()?, [20.0, 40.0, 90.0]);
  Ok(())
}

fn compact_selections(queue: &Queue) -> Result<()> {
  let keys = vector(queue, &[6_u8, 0, 3, 5, 9])?;
  let (indices, count) = (queue.zeros::<i32>(&[8])?, queue.zeros(&[])?);
  for (select, expected) in [
    (Select::Flags, &[0, 2, 3, 4][..]),
    (Select::Bits { offset: 2, count: 15 }, &[0, 14]),
    (Select::Equal(5.into()), &[3]),
    (Select::NotEqual(5.into()), &[0, 1, 2, 4]),
    (Select::Less(5.into()), &[1, 2]),
    (Select::LessEqual(5.into()), &[1, 2, 3]),
    (Select::Greater(5.into()), &[0, 4]),
    (Select::GreaterEqual(5.into()), &[0, 3, 4]),
    (Select::InRange(2.5.into(), 6_u8.into()), &[0, 2, 3]),
    (Select::AnyBits(2.into()), &[0, 2]),
  ] {
    queue.compact(&keys, select, &count).indices(&indices).run()?;
    assert_eq!(&indices.to_vec()?[..count.to_vec()?[0] as usize], expected, "{select:?}");
  }
  Ok(())
}

fn compact_keeps_64_bit_numbers_exact(queue: &Queue) -> Result<()> {
  let (keys, count) = (vector(queue, &[u64::MAX, u64::MAX - 1, 0])?, queue.zeros(&[])?);
  for (select, expected) in [(Select::Less(u64::MAX.into()), 2), (Select::Greater((-1_i64).into()), 3)] {
    queue.compact(&keys, select, &count).run()?;
    assert_eq!(count.to_vec()?, [expected]);
  }
  Ok(())
}

fn compact_outputs(queue: &Queue) -> Result<()> {
  let (flags, values) = (vector(queue, &[1_u8, 0, 1, 0])?, vector(queue, &[0.5, 1.5, 2.5, 3.5])?);
  let (kept, indices, count) = (queue.zeros(&[3])?, queue.zeros::<i64>(&[3])?, queue.zeros(&[])?);
  let two = vector(queue, &[2])?;
  let compact = queue.compact(&flags, Select::Flags, &count).values(&values, &kept).indices(&indices).index_base(10);
  compact.run()?;
  compact.clone().invert().append().length(&two).run()?;
  assert_eq!((kept.to_vec()?, indices.to_vec()?, count.to_vec()?), (vec![0.5, 2.5, 1.5], vec![10, 12, 11], vec![3]));

  let cramped = queue.compact(&flags, Select::Flags, &count).indices(indices.view().slice(0, ..1)?);
  cramped.run()?;
  assert_fails(queue.synchronize(), ErrorKind::OutputTooSmall, "");
  cramped.truncate().run()?;
  assert_eq!(count.to_vec()?, [2]);
  Ok(())
}

fn partition(queue: &Queue) -> Result<()> {
  let keys = vector(queue, &[2_i8, 0, -1, 2, 3, 0])?;
  let (indices, offsets) = (queue.zeros::<u32>(&[6])?, queue.zeros::<i64>(&[5])?);
  queue.partition(&keys, &indices, &offsets).run()?;
  assert_eq!((indices.to_vec()?, offsets.to_vec()?), (vec![1, 5, 0, 3, 4, 0], vec![0, 2, 2, 4, 5]));
  queue.partition(&keys, &indices, &offsets).length(&vector(queue, &[2])?).run()?;
  assert_eq!(offsets.to_vec()?, [0, 1, 1, 2, 2]);
  queue.partition(&keys, &indices, &offsets).length(&vector(queue, &[7])?).run()?;
  assert_fails(queue.synchronize(), ErrorKind::BadLength, "7");
  Ok(())
}

fn scan(queue: &Queue) -> Result<()> {
  let (lengths, offsets) = (vector(queue, &[2, 0, 7])?, queue.zeros::<i64>(&[4])?);
  queue.scan(&lengths, &offsets).exclusive().run()?;
  assert_eq!(offsets.to_vec()?, [0, 2, 2, 9]);
  let in_place = queue.scan(&lengths, &lengths);
  in_place.run()?;
  in_place.run()?;
  assert_eq!(lengths.to_vec()?, [2, 4, 13]);
  Ok(())
}

fn gather(queue: &Queue) -> Result<()> {
  let (table, indices, rows) = (counting(queue, &[3, 2])?, vector(queue, &[2, -1, 1])?, queue.zeros(&[3, 2])?);
  queue.gather(&table, &indices, &rows).length(&vector(queue, &[2])?).run()?;
  assert_eq!(rows.to_vec()?, [4, 5, 0, 0, 0, 0]);
  queue.gather(&table, &indices, &rows).run()?;
  assert_eq!(rows.to_vec()?, [4, 5, 0, 0, 2, 3]);
  Ok(())
}

fn scatter(queue: &Queue) -> Result<()> {
  let (rows, indices, table) = (counting(queue, &[3, 2])?, vector(queue, &[1, 0, 1])?, queue.zeros(&[2, 2])?);
  queue.scatter(&rows, &indices, &table).run()?;
  assert_eq!(table.to_vec()?, [2, 3, 4, 5]);
  queue.scatter(&rows, &indices, &table).unique().length(&vector(queue, &[2])?).run()?;
  assert_eq!(table.to_vec()?, [2, 3, 0, 1]);
  Ok(())
}

fn tile_copy(queue: &Queue) -> Result<()> {
  let (source, window) = (counting(queue, &[2, 3])?, counting(queue, &[2, 2])?);
  queue.tile_copy(&source, &window).origin(&[-1, 1]).run()?;
  assert_eq!(window.to_vec()?, [0, 0, 1, 2]);
  assert_refused(queue.tile_copy(&source, &window).origin(&[0; 9]).run(), "2 axes");
  Ok(())
}
