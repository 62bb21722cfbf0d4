from pathlib import Path

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

# setuptools looks only at the sources and `depends` to tell whether to rebuild.
headers = [str(path) for path in Path("gpu").rglob("*.h")]
extension = CUDAExtension("acme", ["binding.cpp", "norm.cu"], depends=headers)
setup(name="acme", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
