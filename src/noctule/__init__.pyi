from .audio import Recording as Recording
from .audio import open_recording as open_recording
from .errors import NoctuleError as NoctuleError
from .model.classifier import Model as Model
from .model.classifier import load_model as load_model
from .model.description import model_show as model_show
from .model.identification import Identification as Identification
from .reporting import report as report
from .reviewing import review as review
from .simulation.surveys import simulate as simulate
from .study.comparison import compare as compare
from .study.demonstration import demo as demo
from .survey.evaluation import evaluate as evaluate
from .survey.exports import export as export
from .survey.inspection import inspect as inspect
from .survey.plotting import plot_spectrogram as plot_spectrogram
from .survey.run import Classified as Classified
from .survey.run import classify as classify
from .survey.store import Survey as Survey
from .training.building import model_build as model_build
from .training.importing import model_import as model_import
from .training.train import train as train

__version__: str
