from acquisition.models.captures import Capture, Worker, build_capture
from acquisition.models.resources import Resource, WarcFile

__all__ = ["Capture", "Resource", "WarcFile", "Worker", "build_capture"]
