from acquisition.models.captures import Capture, Worker
from acquisition.models.resources import Resource, WarcFile

__all__ = ["Capture", "Resource", "WarcFile", "Worker"]
