"""Convert a generator published by the HiCARN authors, for use as --model=FOLDER.

Example:
  hicarn import-weights HiCARN_1_16.pytorch published16 --ratio=16
"""

from absl import flags

FLAGS = flags.FlagValues()
flags.DEFINE_integer(
    "ratio",
    16,
    "The thinning that the weights were trained at: 16, 32, 64 or 100.",
    flag_values=FLAGS,
)


def main(file: str, folder: str) -> None:
    from hicarn_jax.training.torch_weights import import_weights

    model = import_weights(file, folder, ratio=FLAGS.ratio).config["model"]
    print(
        f"Imported {model['blocks']} blocks of {model['channels']} channels, taken as trained at "
        f"1/{FLAGS.ratio}. Enhance with --model={folder}."
    )
