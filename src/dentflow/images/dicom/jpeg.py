"""A pydicom plugin that decodes JPEG and JPEG-LS with imagecodecs.

Of pydicom's own plugins, the only one that reads 12-bit JPEG is under the GPL.
"""

from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

from dentflow.common.errors import InputError

_NAME = "dentflow"
_END_OF_IMAGE = b"\xff\xd9"
# pydicom asks a plugin's module for this table, and for `is_available`.
DECODER_DEPENDENCIES = dict.fromkeys(
    [*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes], ("imagecodecs",)
)


def is_available(syntax: str) -> bool:
    return syntax in DECODER_DEPENDENCIES


def plugin_for(syntax: str) -> str:
    """Naming the plugin keeps pixels the same, whichever others are installed."""
    return _NAME if is_available(syntax) else ""


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    from imagecodecs import jpeg_decode, jpegls_decode

    if _END_OF_IMAGE not in encoded:  # libjpeg would fill the rest with grey
        raise InputError("its compressed pixels are truncated")
    if runner.transfer_syntax in uid.JPEGLSTransferSyntaxes:
        pixels = jpegls_decode(encoded)
    else:
        # The same space in and out leaves the conversion of colours to pydicom.
        space = "RGB" if runner.samples_per_pixel == 3 else None
        pixels = jpeg_decode(encoded, colorspace=space, outcolorspace=space)
    if pixels.shape[:2] != (runner.rows, runner.columns):
        raise InputError("its compressed pixels have another size than its header states")
    runner.set_option("planar_configuration", 0)
    return pixels.astype(f"<u{runner.bits_allocated // 8}", copy=False).tobytes()


for _syntax in DECODER_DEPENDENCIES:
    get_decoder(_syntax).add_plugin(_NAME, (__name__, decode_frame.__name__))
